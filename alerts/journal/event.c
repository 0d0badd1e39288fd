#include "alerts/journal/event.h"

#include "alerts/alert.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

const char *const event_kind_names[EVENT_KINDS + 1] = {
    [EVENT_LINK_DOWN] = "link_down",
    [EVENT_LINK_UP] = "link_up",
    [EVENT_LINK_FLAP] = "link_flap",
    [EVENT_RATE_CHANGED] = "rate_changed",
    [EVENT_ERRORS] = "errors",
    [EVENT_CONGESTION] = "congestion",
    [EVENT_CABLING_CHANGED] = "cabling_changed",
    [EVENT_REPLACED] = "replaced",
    [EVENT_SWITCH_RESTARTED] = "switch_restarted",
    [EVENT_FIRMWARE_CHANGED] = "firmware_changed",
    [EVENT_SM_CHANGED] = "sm_changed",
    [EVENT_ROUTES_CHANGED] = "routes_changed",
    [EVENT_ALERT_FIRING] = "alert_firing",
    [EVENT_ALERT_RESOLVED] = "alert_resolved",
    [EVENT_FORGOTTEN] = "forgotten",
    [EVENT_STARTED] = "started",
    [EVENT_STOPPED] = "stopped",
    [EVENT_GAP] = "gap",
    [EVENT_SILENCED] = "silenced",
    [EVENT_ACCEPTED] = "accepted",
    [EVENT_REPAIRED] = "repaired",
};

static const char *const names[2][3] = {{"guid", "node", "port"},
                                        {"peer_guid", "peer_node", "peer_port"}};

char *printable_copy(const char *text)
{
    struct buf copy = {0};

    text_put_printable(&copy, text);

    char *exact = mem_strdup(buf_str(&copy));
    buf_fini(&copy);
    return exact;
}

void event_add_place(struct event *event, const struct event_place *place)
{
    /* The room doubles whenever the count reaches a power of two. */
    if ((event->place_count & (event->place_count - 1)) == 0)
        event->places = mem_resize(event->places, MAX(2 * event->place_count, 1), sizeof(*place));

    struct event_place *copy = &event->places[event->place_count++];
    *copy = (struct event_place){.count = place->count};
    for (size_t i = 0; i < COUNT_OF(place->ends); i++)
        if (place->ends[i].name)
            copy->ends[i] =
                (struct event_end){printable_copy(place->ends[i].guid),
                                   printable_copy(place->ends[i].name), place->ends[i].port};
}

void event_fini(struct event *event)
{
    for (size_t i = 0; i < 2 * event->place_count; i++) {
        free((char *)event->places[i / 2].ends[i % 2].guid);
        free((char *)event->places[i / 2].ends[i % 2].name);
    }
    free(event->places);
    free((char *)event->summary);
    free((char *)event->details);
    free((char *)event->episode);
}

struct event_place place_of_labels(const char *(*label)(const void *owner, const char *name),
                                   const void *owner)
{
    const char *device = label(owner, "device");
    struct event_place place = {0};

    for (size_t i = 0; i < COUNT_OF(place.ends); i++) {
        struct event_end end = {label(owner, names[i][0]), label(owner, names[i][1]), 0};
        uint64_t port;

        if (i == 0 && *device)
            end = (struct event_end){"", device, 0};
        else if (!*end.guid)
            break;
        end.port = parse_u64(label(owner, names[i][2]), &port) ? (unsigned)port : 0;
        place.ends[i] = end;
    }
    return place;
}

static json_t *place_json(const struct event_place *place)
{
    json_t *object = json_object();

    for (size_t i = 0; i < COUNT_OF(place->ends) && place->ends[i].name; i++) {
        const struct event_end *end = &place->ends[i];

        if (*end->guid)
            json_object_set_new(object, names[i][0], json_string(end->guid));
        json_object_set_new(object, *end->guid ? names[i][1] : "device", json_string(end->name));
        if (end->port)
            json_object_set_new(object, names[i][2], json_integer(end->port));
    }
    if (place->count)
        json_object_set_new(object, "count", json_integer((json_int_t)place->count));
    return object;
}

json_t *event_json(const struct event *event)
{
    json_t *object = json_pack("{sI so ss}", "id", (json_int_t)event->id, "time",
                               json_of_time(event->time_ms), "kind", event_kind_names[event->kind]);
    json_t *details = json_parse_stored(event->details);
    json_t *places = json_array();

    json_object_set_new(object, "summary", json_of_printable(event->summary));
    if (event->end_ms)
        json_object_set_new(object, "end", json_of_time(event->end_ms));
    if (event->is_ongoing)
        json_object_set_new(object, "ongoing", json_true());
    for (size_t i = 0; i < event->place_count; i++)
        json_array_append_new(places, place_json(&event->places[i]));
    json_object_set_new(object, "places", places);
    json_object_update_missing(object, details);
    json_decref(details);
    return object;
}
