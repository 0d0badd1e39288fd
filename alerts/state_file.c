#include "alerts/state_file.h"

static void save_alert(void *writer, const struct alert *alert)
{
    if (alert->state != ALERT_FIRING)
        return;

    json_t *item =
        json_pack("{ss ss sO sI sI}", "subject", alert->subject->name, "identity", alert->identity,
                  "labels", alert->labels, "active_ms", (json_int_t)alert->active_wall_ms,
                  "fired_ms", (json_int_t)alert->fired_wall_ms);
    for (enum alert_text text = 0; text < ALERT_TEXTS; text++)
        if (*alert->texts[text] || text < TEXT_CABLE)
            json_object_set_new(item, alert_text_names[text], json_string(alert->texts[text]));
    state_put_item(writer, item);
}

static void save(void *argument, struct state_writer *writer)
{
    const struct alert_state_context *context = argument;
    json_t *undelivered = courier_undelivered(context->courier);

    state_begin_list(writer, "firing");
    alert_engine_visit(context->engine, (struct alert_visitor){save_alert, writer});
    state_begin_list(writer, "undelivered");
    for (size_t i = 0; i < json_array_size(undelivered); i++)
        state_put_item(writer, json_incref(json_array_get(undelivered, i)));
    json_decref(undelivered);
}

static bool holds_only_texts(json_t *object)
{
    const char *name;
    json_t *value;

    json_object_foreach(object, name, value) {
        if (!json_is_string(value))
            return false;
    }
    return json_is_object(object);
}

static bool load_alert(void *argument, json_t *item)
{
    const struct alert_state_context *context = argument;
    struct alert alert = {.state = ALERT_FIRING};
    const char *subject;
    json_int_t active_ms;
    json_int_t fired_ms;

    if (json_unpack(item, "{ss ss so ss ss s?s s?s sI sI}", "subject", &subject, "identity",
                    &alert.identity, "labels", &alert.labels, "title", &alert.texts[TEXT_TITLE],
                    "summary", &alert.texts[TEXT_SUMMARY], "cable", &alert.texts[TEXT_CABLE],
                    "cause", &alert.texts[TEXT_CAUSE], "active_ms", &active_ms, "fired_ms",
                    &fired_ms) != 0 ||
        active_ms < 0 || fired_ms < 0 || !holds_only_texts(alert.labels) || !alert_severity(&alert))
        return false;
    alert.rule = rule_find(alert_label(&alert, "alertname"));
    alert.subject = subject_find(subject);
    alert.active_wall_ms = (uint64_t)active_ms;
    alert.fired_wall_ms = (uint64_t)fired_ms;
    /* A later release may have more of both. */
    if (context && alert.rule && alert.subject)
        alert_engine_restore(context->engine, &alert);
    return true;
}

static bool load_undelivered(void *argument, json_t *item)
{
    const struct alert_state_context *context = argument;
    json_t *events = json_object_get(item, "events");

    if (json_unpack_ex(item, NULL, JSON_VALIDATE_ONLY, "{ss sI s[]}", "sink", "url_hash",
                       "events") != 0)
        return false;
    for (size_t i = 0; i < json_array_size(events); i++)
        if (json_unpack_ex(json_array_get(events, i), NULL, JSON_VALIDATE_ONLY, "{s{ss} s{} ss}",
                           "labels", "alertname", "annotations", "startsAt") != 0)
            return false;
    if (context)
        courier_restore(context->courier, item);
    return true;
}

static int load_lists(struct alert_state_context *context, json_t *root, struct error *error)
{
    int err = state_read_list(root, "firing", load_alert, context, error);

    return err ? err : state_read_list(root, "undelivered", load_undelivered, context, error);
}

static int load(void *argument, json_t *root, struct error *error)
{
    struct alert_state_context *context = argument;
    int err = load_lists(NULL, root, error);

    return err || !context || context->is_running ? err : load_lists(context, root, error);
}

const struct state_format alert_state_format = {ALERTS_FILE, "the list of alerts", 1, load, save};
