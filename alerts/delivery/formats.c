#include "alerts/delivery/formats.h"

#include "alerts/alert.h"
#include "alerts/delivery/message.h"
#include "alerts/delivery/transport.h"
#include "collectors/base/json.h"

#include <inttypes.h>

bool event_has_resolved(json_t *event)
{
    return json_object_get(event, "endsAt") != NULL;
}

static json_t *lasting_labels(json_t *event)
{
    json_t *labels = json_copy(json_object_get(event, "labels"));

    json_object_del(labels, "severity");
    json_object_del(labels, "reason");
    json_object_del(labels, "switch_guid");
    return labels;
}

bool event_gives_way_to(json_t *event, json_t *next)
{
    if (!next || !event_has_resolved(event) || event_has_resolved(next) ||
        json_equal(json_object_get(event, "labels"), json_object_get(next, "labels")))
        return false;

    json_t *before = lasting_labels(event);
    json_t *after = lasting_labels(next);
    bool is_same_fault = json_equal(before, after);
    json_decref(before);
    json_decref(after);
    return is_same_fault;
}

static json_t *name_of(json_t *event)
{
    return json_object_get(json_object_get(event, "labels"), "alertname");
}

/* Alertmanager would refuse a start after the end, and take an end to come as still firing. */
static void keep_in_past(json_t *alert, const char *member, json_t *now)
{
    const char *time = json_string_value(json_object_get(alert, member));

    if (time && strcmp(time, json_string_value(now)) > 0)
        json_object_set(alert, member, now);
}

/* `sender` lets an inhibition tell our alerts from Prometheus's. */
static void put_alertmanager_body(json_t *events, struct sending_time time, struct buf *out)
{
    json_t *body = json_deep_copy(events);
    json_t *now = json_of_time(time.now_ms);
    json_t *alert;
    size_t i;

    json_array_foreach(body, i, alert) {
        json_object_set_new(json_object_get(alert, "labels"), "sender", json_string("ibwatch"));
        keep_in_past(alert, "startsAt", now);
        keep_in_past(alert, "endsAt", now);
        if (!event_has_resolved(alert))
            json_object_set_new(alert, "endsAt", json_of_time(time.expiry_ms));
    }
    json_decref(now);
    json_put(out, body);
}

static bool is_of_same_group(json_t *first, json_t *event)
{
    return event_has_resolved(first) == event_has_resolved(event) &&
           json_equal(name_of(first), name_of(event));
}

/* The labels, or the annotations, that all have alike. */
static json_t *common(json_t *events, const char *member)
{
    json_t *first = json_object_get(json_array_get(events, 0), member);
    json_t *shared = json_copy(first);
    const char *name;
    json_t *value;

    for (size_t i = 1; i < json_array_size(events); i++) {
        json_object_foreach(first, name, value) {
            if (!json_equal(value, json_object_get(
                                       json_object_get(json_array_get(events, i), member), name)))
                json_object_del(shared, name);
        }
    }
    return shared;
}

static void put_webhook_body(json_t *events, struct sending_time time, struct buf *out)
{
    json_t *first = json_array_get(events, 0);
    const char *status = event_has_resolved(first) ? "resolved" : "firing";
    json_t *alerts = json_deep_copy(events);
    json_t *alert;
    size_t i;

    (void)time;
    json_array_foreach(alerts, i, alert) {
        json_t *rest = json_pack(
            "{ss ss ss so}", "status", status, "endsAt", "0001-01-01T00:00:00Z", "generatorURL", "",
            "fingerprint",
            json_sprintf("%016" PRIx64, labels_fingerprint(json_object_get(alert, "labels"))));

        json_object_update_missing(alert, rest);
        json_decref(rest);
    }
    json_t *body = json_pack(
        "{ss so si ss ss s{sO} so so ss so}", "version", "4", "groupKey",
        json_sprintf("{}:{alertname=\"%s\"}", json_string_value(name_of(first))), "truncatedAlerts",
        0, "status", status, "receiver", "ibwatch", "groupLabels", "alertname", name_of(first),
        "commonLabels", common(events, "labels"), "commonAnnotations",
        common(events, "annotations"), "externalURL", "", "alerts", alerts);
    json_put(out, body);
}

/* clang-format off */
const struct sink_kind all_sink_kinds[SINK_KINDS] = {
    [SINK_ALERTMANAGER] = {"alertmanager", .path = "/api/v2/alerts", .needs_resends = true,
        .transport = &http_transport, .batch_size = 256, .put_body = put_alertmanager_body},
    [SINK_WEBHOOK] = {"webhook", .goes_with = is_of_same_group,
        .transport = &http_transport, .batch_size = 64, .put_body = put_webhook_body},
    [SINK_SLACK] = {"slack", .is_for_people = true,
        .transport = &http_transport, .batch_size = SIZE_MAX, .put_body = message_for_slack},
    [SINK_SMTP] = {"smtp", .is_for_people = true,
        .transport = &smtp_transport, .batch_size = SIZE_MAX, .put_body = message_for_mail},
    [SINK_SYSLOG] = {"syslog", .is_for_people = true, .most_sent_singly = 10,
        .transport = &syslog_transport, .batch_size = SIZE_MAX, .put_body = message_for_syslog},
};
/* clang-format on */
