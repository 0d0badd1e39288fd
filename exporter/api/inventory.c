#include "exporter/api/inventory.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/phy/phy.h"

const char *const inventory_starts[INVENTORY_SECTIONS] = {"{\"cables\": [", "\"switches\": [",
                                                          "\"adapters\": ["};

struct inventory {
    struct text_source source;
    struct roster *roster;
    struct inventory_query query;
    bool gives_records;
    enum inventory_section section;
    uint64_t next_guid; /* not a position, as the roster can change between two pieces */
    bool is_in_section;
    bool has_items;
};

bool inventory_query_add(struct inventory_query *query, const char *target)
{
    if (query->count == MOST_TARGETS)
        return false;
    query->targets = mem_resize(query->targets, query->count + 1, sizeof(*query->targets));
    query->targets[query->count++] =
        (struct inventory_target){mem_strdup(target), target_parse(target, strlen(target)), false};
    return true;
}

void inventory_query_fini(struct inventory_query *query)
{
    for (size_t i = 0; i < query->count; i++) {
        free(query->targets[i].text);
        target_fini(&query->targets[i].target);
    }
    free(query->targets);
}

static bool is_named(const struct target *target, const struct part_name *part)
{
    if (!part->name)
        return false;

    struct short_text port = part->port ? text_of_number(part->port) : (struct short_text){""};
    return target_matches_node(target, part->name, port.text) ||
           target_matches(target, text_of_guid(part->guid).text, port.text);
}

bool inventory_selects_names(struct inventory_query *query, const struct part_name names[2])
{
    bool is_selected = query->count == 0;

    for (size_t i = 0; i < query->count; i++) {
        const struct target *target = &query->targets[i].target;

        if (is_named(target, &names[0]) || is_named(target, &names[1]))
            is_selected = query->targets[i].has_matched = true;
    }
    return is_selected;
}

static struct part_name name_of(const struct reader_site *site)
{
    return site ? (struct part_name){site->node->name, site->node->info.guid, site->port}
                : (struct part_name){0};
}

bool inventory_selects(struct inventory_query *query, const struct reader_site *site)
{
    const struct part_name names[] = {name_of(site), name_of(site->port ? site_peer(site) : NULL)};

    return inventory_selects_names(query, names) && site->is_wanted;
}

static void keep_only(json_t *object, const char *const *names, size_t count)
{
    const char *name;
    json_t *value;
    void *next;

    json_object_foreach_safe(object, next, name, value)
    {
        if (!text_is_among(name, names, count))
            json_object_del(object, name);
    }
}

void inventory_omit_readings(json_t *site)
{
    static const char *const kept[] = {"guid",   "node",       "device",  "port",   "label",
                                       "phy",    "firmware",   "psid",    "vendor", "part",
                                       "serial", "revision",   "product", "type",   "length_meters",
                                       "module", "last_module"};

    keep_only(site, kept, COUNT_OF(kept));
    keep_only(json_object_get(site, "module"), kept, COUNT_OF(kept));
}

static json_t *json_of_site(const struct inventory *inventory, const struct reader_site *site)
{
    const struct reader_node *node = site->node;
    json_t *item = node->is_of_host
                       ? json_pack("{so}", "device", json_of_printable(node->name))
                       : json_pack("{ss so}", "guid", text_of_guid(node->info.guid).text, "node",
                                   json_of_printable(node->name));

    if (site->port)
        json_object_set_new(item, "port", json_integer(site->port));
    phy_describe(site, item);
    if (inventory->query.omits_readings)
        inventory_omit_readings(item);
    return item;
}

static void put_item(struct inventory *inventory, json_t *item, struct buf *out)
{
    static const char *const kinds[INVENTORY_SECTIONS] = {"cable", "switch", "adapter"};

    if (inventory->gives_records) {
        json_put_rounded(out, json_pack("{so}", kinds[inventory->section], item), INVENTORY_DIGITS);
        buf_put_char(out, '\n');
        return;
    }
    buf_put_str(out, inventory->has_items ? ",\n" : "\n");
    json_put_rounded(out, item, INVENTORY_DIGITS);
    inventory->has_items = true;
}

static void put_cable(struct inventory *inventory, const struct reader_site *site, struct buf *out)
{
    if (!site_stands_for_cable(site) || !inventory_selects(&inventory->query, site))
        return;

    json_t *ends = json_pack("[o]", json_of_site(inventory, site));
    if (!site->link.is_known && !json_object_get(json_array_get(ends, 0), "module")) {
        json_decref(ends);
        return;
    }
    if (site_peer(site) && site_peer(site) != site)
        json_array_append_new(ends, json_of_site(inventory, site_peer(site)));

    const char *state = site->link.is_up ? "up" : site->link.is_down ? "down" : "unknown";
    put_item(inventory, json_pack("{ss so}", "state", state, "ends", ends), out);
}

/* The two ports of one device of the host are two nodes of the roster. */
static bool repeats_device(const struct roster *roster, size_t position)
{
    const struct reader_node *node = roster->nodes[position];

    for (size_t i = 0; node->is_of_host && i < position; i++)
        if (strcmp(roster->nodes[i]->name, node->name) == 0)
            return true;
    return false;
}

/* Returns false if the section has no further node. */
static bool put_next_node(struct inventory *inventory, struct buf *out)
{
    const struct roster *roster = inventory->roster;
    size_t position = roster_position(roster, inventory->next_guid);

    if (position == roster->node_count)
        return false;

    const struct reader_node *node = roster->nodes[position];
    for (size_t i = 0; inventory->section == INVENTORY_CABLES && i < node->port_count; i++)
        put_cable(inventory, &node->ports[i], out);
    if (inventory->section ==
            (site_is_on_switch(&node->self) ? INVENTORY_SWITCHES : INVENTORY_ADAPTERS) &&
        !repeats_device(roster, position) && inventory_selects(&inventory->query, &node->self))
        put_item(inventory, json_of_site(inventory, &node->self), out);
    inventory->next_guid = node->info.guid + 1;
    return inventory->next_guid != 0;
}

void inventory_put_end(const struct inventory_query *query, struct buf *out)
{
    json_t *unmatched = json_array();

    for (size_t i = 0; i < query->count; i++)
        if (!query->targets[i].has_matched)
            json_array_append_new(unmatched, json_of_printable(query->targets[i].text));
    buf_put_str(out, "\"unmatched\": ");
    json_put(out, unmatched);
    buf_put_str(out, "}\n");
}

static bool write_inventory(struct text_source *self, struct buf *out, size_t enough)
{
    struct inventory *inventory = (struct inventory *)self;

    while (inventory->section < INVENTORY_SECTIONS && out->length < enough) {
        if (!inventory->is_in_section) {
            buf_put_str(out, inventory->gives_records ? "" : inventory_starts[inventory->section]);
            inventory->next_guid = 0;
            inventory->has_items = false;
        }
        pthread_mutex_lock(&inventory->roster->lock);
        inventory->is_in_section = put_next_node(inventory, out);
        pthread_mutex_unlock(&inventory->roster->lock);
        if (inventory->is_in_section)
            continue;
        buf_put_str(out, inventory->gives_records ? "" : "],\n");
        if (++inventory->section == INVENTORY_SECTIONS && !inventory->gives_records)
            inventory_put_end(&inventory->query, out);
    }
    return inventory->section < INVENTORY_SECTIONS;
}

static void free_inventory(struct text_source *self)
{
    inventory_query_fini(&((struct inventory *)self)->query);
    free(self);
}

struct text_source *inventory_json_new(struct roster *roster, struct inventory_query query)
{
    struct inventory *inventory = mem_alloc(1, sizeof(*inventory));

    inventory->source = (struct text_source){write_inventory, free_inventory};
    inventory->roster = roster;
    inventory->query = query;
    return &inventory->source;
}

struct text_source *inventory_records_new(struct roster *roster)
{
    struct text_source *source = inventory_json_new(roster, (struct inventory_query){0});

    ((struct inventory *)source)->gives_records = true;
    return source;
}
