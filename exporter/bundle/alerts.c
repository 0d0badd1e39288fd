/* The alerts as they were judged where the bundle was made. No rule is evaluated again. */
#include "collectors/fabric/service.h"
#include "exporter/bundle/records.h"

enum { MOST_ALERTS_OF_CONCERN = 1000 };

void put_alerts(json_t *health, struct buf *out)
{
    json_t *unknown = json_object_get(health, "unknown");
    const char *name;
    json_t *value;
    size_t i;

    json_array_foreach(json_object_get(health, "alerts"), i, value)
        put_record("alert", json_incref(value), out);
    json_object_foreach(json_object_get(health, "concerns"), name, value)
        put_record("concern", json_pack("{ss sO}", "name", name, "alerts", value), out);
    if (unknown)
        put_record("unknown", json_pack("{sO}", "cause", unknown), out);
    if (json_object_get(health, "unknownIn"))
        put_record("unknown_in", json_incref(json_object_get(health, "unknownIn")), out);
    json_array_foreach(json_object_get(health, "silences"), i, value)
        put_record("silence", json_incref(value), out);
}

static void require_texts(struct loading *loading, json_t *body, const char *group)
{
    json_t *texts = json_object_get(body, group);
    const char *name;
    json_t *text;

    require_member(loading, group, json_is_object(texts));
    json_object_foreach(texts, name, text)
        require_member(loading, group, json_is_string(text));
}

static void require_silence(struct loading *loading, json_t *silence)
{
    member_number(loading, silence, "id", UINT32_MAX);
    member_text(loading, silence, "reason");
    member_time(loading, silence, "endsAt");
}

void take_alert(struct loading *loading, json_t *body)
{
    require_texts(loading, body, "labels");
    require_texts(loading, body, "annotations");
    require_member(loading, "state", *member_text(loading, body, "state"));
    member_time(loading, body, "activeAt");
    if (json_object_get(body, "silencedBy"))
        require_silence(loading, member_of_type(loading, body, "silencedBy", JSON_OBJECT));
    json_array_append(json_object_get(loading->bundle->health, "alerts"), body);
}

void take_concern(struct loading *loading, json_t *body)
{
    json_t *health = loading->bundle->health;
    json_t *positions = member_of_type(loading, body, "alerts", JSON_ARRAY);
    size_t count = json_array_size(json_object_get(health, "alerts"));
    json_t *position;
    size_t i;

    require_member(loading, "alerts", json_array_size(positions) <= MOST_ALERTS_OF_CONCERN);
    json_array_foreach(positions, i, position)
        require_member(loading, "alerts",
                       json_is_integer(position) && (size_t)json_integer_value(position) < count);
    json_object_set(json_object_get(health, "concerns"), member_text(loading, body, "name"),
                    positions);
}

void take_unknown(struct loading *loading, json_t *body)
{
    json_object_set_new(loading->bundle->health, "unknown",
                        json_string(member_text(loading, body, "cause")));
}

void take_unknown_in(struct loading *loading, json_t *body)
{
    member_text(loading, body, "host");
    member_text(loading, body, "fabric");
    json_object_set(loading->bundle->health, "unknownIn", body);
}

void take_silence(struct loading *loading, json_t *body)
{
    require_silence(loading, body);
    require_member(loading, "targets", json_is_array(json_object_get(body, "targets")));
    json_array_append(json_object_get(loading->bundle->health, "silences"), body);
}

json_t *bundle_alerts(const struct bundle *bundle)
{
    return json_pack("{sO sO*}", "alerts", json_object_get(bundle->health, "alerts"), "unknown",
                     json_object_get(bundle->health, "unknown"));
}

json_t *bundle_links(const struct bundle *bundle, const struct link_query *query)
{
    bool is_of_fabric = query->scope == LINKS_OF_EITHER ? bundle->enabled & BIT(SOURCE_FABRIC)
                                                        : query->scope == LINKS_OF_FABRIC;

    return is_of_fabric ? links_of_fabric(bundle->topology, bundle->health, query)
                        : links_of_host(&bundle->host_ports, bundle->health, query);
}
