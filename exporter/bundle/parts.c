/* The inventory: each cable, switch and adapter as /api/v1/inventory described it. */
#include "collectors/base/mem.h"
#include "exporter/bundle/records.h"

static struct part_name name_of(struct loading *loading, json_t *site)
{
    const char *name =
        member_text(loading, site, json_object_get(site, "device") ? "device" : "node");

    require_member(loading, "ends", json_is_object(site));
    return (struct part_name){mem_strdup(name), member_guid(loading, site, "guid"),
                              (unsigned)member_number(loading, site, "port", UINT8_MAX)};
}

/* A switch or an adapter is its own only site. */
static json_t *site_of(enum inventory_section section, json_t *item, size_t index)
{
    if (section == INVENTORY_CABLES)
        return json_array_get(json_object_get(item, "ends"), index);
    return index == 0 ? item : NULL;
}

static void take_part(struct loading *loading, enum inventory_section section, json_t *body)
{
    struct bundle *bundle = loading->bundle;
    struct bundle_part part = {.section = section};
    struct buf text = {0};

    require_member(loading, "ends",
                   site_of(section, body, 0) && !site_of(section, body, COUNT_OF(part.names)));
    for (size_t i = 0; i < COUNT_OF(part.names) && site_of(section, body, i); i++)
        part.names[i] = name_of(loading, site_of(section, body, i));
    json_put_rounded(&text, json_incref(body), INVENTORY_DIGITS);
    part.text = mem_strdup(buf_str(&text));
    buf_fini(&text);
    bundle->parts =
        mem_grow(bundle->parts, &loading->part_capacity, bundle->part_count + 1, sizeof(part));
    bundle->parts[bundle->part_count++] = part;
}

void take_cable(struct loading *loading, json_t *body)
{
    take_part(loading, INVENTORY_CABLES, body);
}

void take_switch(struct loading *loading, json_t *body)
{
    take_part(loading, INVENTORY_SWITCHES, body);
}

void take_adapter(struct loading *loading, json_t *body)
{
    take_part(loading, INVENTORY_ADAPTERS, body);
}

static void put_without_readings(const struct bundle_part *part, struct buf *out)
{
    json_t *item = json_loads(part->text, 0, NULL);

    for (size_t i = 0; site_of(part->section, item, i); i++)
        inventory_omit_readings(site_of(part->section, item, i));
    json_put_rounded(out, item, INVENTORY_DIGITS);
}

struct text_source *bundle_inventory(const struct bundle *bundle, struct inventory_query query)
{
    struct buf text = {0};

    for (enum inventory_section section = 0; section < INVENTORY_SECTIONS; section++) {
        const char *separator = "\n";

        buf_put_str(&text, inventory_starts[section]);
        for (size_t i = 0; i < bundle->part_count; i++) {
            const struct bundle_part *part = &bundle->parts[i];

            if (part->section != section || !inventory_selects_names(&query, part->names))
                continue;
            buf_put_str(&text, separator);
            separator = ",\n";
            if (query.omits_readings)
                put_without_readings(part, &text);
            else
                buf_put_str(&text, part->text);
        }
        buf_put_str(&text, "],\n");
    }
    inventory_put_end(&query, &text);
    inventory_query_fini(&query);
    return text_source_of(&text);
}
