#include "alerts/state_changes.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"

char *stored_alert_key(json_t *item)
{
    return mem_format("%s %s %s", json_text(json_object_get(item, "labels"), "alertname"),
                      json_text(item, "subject"), json_text(item, "identity"));
}

static char *sink_key(json_t *item)
{
    return mem_format("%s %lld", json_text(item, "sink"),
                      json_integer_value(json_object_get(item, "url_hash")));
}

/* An object keeps the order in which its members were added. */
static json_t *by_key(json_t *list, char *(*key_of)(json_t *item))
{
    json_t *object = json_object();

    for (size_t i = 0; i < json_array_size(list); i++) {
        char *key = key_of(json_array_get(list, i));

        json_object_set(object, key, json_array_get(list, i));
        free(key);
    }
    return object;
}

static json_t *events_by_number(json_t *sink)
{
    json_t *events = json_object_get(sink, "events");
    json_t *object = json_object();

    for (size_t i = 0; i < json_array_size(events); i++) {
        json_int_t number = json_integer_value(json_array_get(json_object_get(sink, "numbers"), i));

        json_object_set(object, text_of_number((uint64_t)number).text, json_array_get(events, i));
    }
    return object;
}

static json_t *values_of(json_t *object)
{
    json_t *list = json_array();
    const char *key;
    json_t *value;

    json_object_foreach(object, key, value)
        json_array_append(list, value);
    return list;
}

static void patch(json_t *object, json_t *changes)
{
    const char *key;
    json_t *value;

    json_object_foreach(changes, key, value) {
        if (json_is_null(value))
            json_object_del(object, key);
        else
            json_object_set(object, key, value);
    }
}

/* A change lists every receiver, so one that it lacks has gone. Takes over `before`. */
static json_t *patched_sinks(json_t *before, json_t *changes)
{
    json_t *after = by_key(changes, sink_key);
    const char *key;
    json_t *sink;

    json_object_foreach(after, key, sink) {
        static const char *const parts[] = {"events", "untold"};

        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            json_t *old = json_object_get(json_object_get(before, key), parts[i]);
            json_t *part = old ? json_incref(old) : json_object();

            patch(part, json_object_get(sink, parts[i]));
            json_object_set_new(sink, parts[i], part);
        }
    }
    json_decref(before);
    return after;
}

void state_changes_apply(json_t *root)
{
    json_t *changes = json_object_get(root, "changes");
    json_t *firing = by_key(json_object_get(root, "firing"), stored_alert_key);
    json_t *sinks = by_key(json_object_get(root, "undelivered"), sink_key);
    const char *key;
    json_t *sink;

    json_object_foreach(sinks, key, sink)
        json_object_set_new(sink, "events", events_by_number(sink));
    for (size_t i = 0; i < json_array_size(changes); i++) {
        json_t *change = json_array_get(changes, i);

        patch(firing, json_object_get(change, "firing"));
        sinks = patched_sinks(sinks, json_object_get(change, "undelivered"));
    }
    json_object_foreach(sinks, key, sink)
        json_object_set_new(sink, "events", values_of(json_object_get(sink, "events")));
    json_object_set_new(root, "firing", values_of(firing));
    json_object_set_new(root, "undelivered", values_of(sinks));
    json_decref(firing);
    json_decref(sinks);
}
