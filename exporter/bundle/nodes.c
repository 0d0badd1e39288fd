/* The topology, as far as the search, the list of links, verify and the formats look at it. */
#include "collectors/base/mem.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/port.h"
#include "exporter/bundle/records.h"

struct peer {
    uint64_t guid;
    unsigned port;
};

static json_t *json_of_guid(uint64_t guid)
{
    return guid ? json_string(text_of_guid(guid).text) : NULL;
}

static json_t *json_of_flag(bool holds)
{
    return holds ? json_true() : NULL;
}

static json_t *json_of_port(const struct topology_port *port)
{
    const struct topology_port *peer = port->peer;

    /* clang-format off */
    return json_pack("{si so* si si si si si ss ss so* so* so* so* so* so* so* so* so*}",
        "port", port->number,
        "port_guid", json_of_guid(port->guid),
        "lid", port->lid,
        "last_lid", port->last_lid,
        "lmc", port->lmc,
        "state", port->state,
        "lanes", port->link.active.lanes,
        "speed", link_speed_name(port->link.active.speed),
        "expected_link", link_mode_text(port->expected).text,
        "rate_accepted", json_of_flag(port->best_is_accepted),
        "rate_declared", json_of_flag(port->best_is_declared),
        "peer_guid", peer ? json_of_guid(peer->node->info.guid) : NULL,
        "peer_port", peer ? json_integer(peer->number) : NULL,
        "peer_unresponsive", json_of_flag(port->peer_is_silent),
        "peer_duplicate", json_of_flag(port->peer_is_duplicate),
        "cabling_changed", json_of_flag(port->is_recabled),
        "displaced", json_of_flag(port->is_displaced),
        "per_second", port->counters_are_current ? json_of_rates(port->counters) : NULL);
    /* clang-format on */
}

void put_node(const struct topology_node *node, struct buf *out)
{
    json_t *ports = json_array();

    for (size_t i = 0; i < node->port_count; i++)
        json_array_append_new(ports, json_of_port(&node->ports[i]));
    /* clang-format off */
    put_record("node", json_pack("{so* so so* so ss si si so* si so* so}",
        "guid", json_of_guid(node->info.guid),
        "node", json_of_printable(node->name),
        "name_inherited", json_of_flag(node->name_is_inherited),
        "description", json_of_printable(node->description.text),
        "kind", node_kind(node->info.type),
        "vendor_id", (int)node->info.vendor_id,
        "device_id", node->info.device_id,
        "system_guid", json_of_guid(node->info.system_guid),
        "port_count", node->info.port_count,
        "enhanced_port_zero", json_of_flag(node->port_zero == PORT_ZERO_ENHANCED),
        "ports", ports), out);
    /* clang-format on */
}

/* Returns the port's number. */
static unsigned take_port(struct loading *loading, json_t *body)
{
    struct topology *topology = loading->topology;
    const struct peer peer = {member_guid(loading, body, "peer_guid"),
                              (unsigned)member_number(loading, body, "peer_port", UINT8_MAX)};
    const struct topology_port port = {
        .number = (uint8_t)member_number(loading, body, "port", UINT8_MAX),
        .guid = member_guid(loading, body, "port_guid"),
        .lid = (uint16_t)member_number(loading, body, "lid", UINT16_MAX),
        .last_lid = (uint16_t)member_number(loading, body, "last_lid", UINT16_MAX),
        .lmc = (uint8_t)member_number(loading, body, "lmc", 7),
        .state = (uint8_t)member_number(loading, body, "state", UINT8_MAX),
        .link.active = {(uint8_t)member_number(loading, body, "lanes", UINT8_MAX),
                        link_speed_by_name(member_text(loading, body, "speed"))},
        .expected = link_mode_parse(member_text(loading, body, "expected_link")),
        .best_is_accepted = member_flag(loading, body, "rate_accepted"),
        .best_is_declared = member_flag(loading, body, "rate_declared"),
        .peer_is_silent = member_flag(loading, body, "peer_unresponsive"),
        .peer_is_duplicate = member_flag(loading, body, "peer_duplicate"),
        .is_recabled = member_flag(loading, body, "cabling_changed"),
        .is_displaced = member_flag(loading, body, "displaced"),
        .counters = member_rates(loading, body),
        .counters_are_current = true,
    };

    buf_put(&loading->peers, &peer, sizeof(peer));
    topology->ports =
        mem_grow(topology->ports, &loading->port_capacity, topology->port_count + 1, sizeof(port));
    topology->ports[topology->port_count++] = port;
    return port.number;
}

static uint8_t member_kind(struct loading *loading, json_t *body)
{
    for (enum node_type type = NODE_ADAPTER; type <= NODE_ROUTER; type++)
        if (strcmp(member_text(loading, body, "kind"), node_kind(type)) == 0)
            return type;
    require_member(loading, "kind", false);
    return NODE_ADAPTER;
}

/* The order of nodes and ports is checked, as the topology is searched by it. */
void take_node(struct loading *loading, json_t *body)
{
    struct topology *topology = loading->topology;
    json_t *ports = member_of_type(loading, body, "ports", JSON_ARRAY);
    struct topology_node node = {
        .info = {.guid = member_guid(loading, body, "guid"),
                 .system_guid = member_guid(loading, body, "system_guid"),
                 .vendor_id = (uint32_t)member_number(loading, body, "vendor_id", UINT32_MAX),
                 .device_id = (uint16_t)member_number(loading, body, "device_id", UINT16_MAX),
                 .type = member_kind(loading, body),
                 .port_count = (uint8_t)member_number(loading, body, "port_count", UINT8_MAX)},
        .name = mem_strdup(member_text(loading, body, "node")),
        .name_is_inherited = member_flag(loading, body, "name_inherited"),
        .port_zero =
            member_flag(loading, body, "enhanced_port_zero") ? PORT_ZERO_ENHANCED : PORT_ZERO_BASE,
    };

    COPY_TEXT(node.description.text, member_text(loading, body, "description"));
    require_member(loading, "guid",
                   !topology->node_count ||
                       topology->nodes[topology->node_count - 1].info.guid < node.info.guid);
    for (unsigned last = 0; !loading->wrong && node.port_count < json_array_size(ports);) {
        unsigned number = take_port(loading, json_array_get(ports, node.port_count++));

        require_member(loading, "port", number > last);
        last = number;
    }
    topology->nodes =
        mem_grow(topology->nodes, &loading->node_capacity, topology->node_count + 1, sizeof(node));
    topology->nodes[topology->node_count++] = node;
}

/* Moves on to the table's next row if that row has the key. */
static bool is_next_row(const struct table *table, const char *const *key, size_t *next)
{
    size_t row;
    bool is_next =
        table && table_find(table, key, table_schema(table)->key_count, &row) && row == *next;

    *next += is_next;
    return is_next;
}

int finish_topology(struct loading *loading, struct error *error)
{
    struct topology *topology = loading->topology;
    const struct peer *peers = (const struct peer *)buf_str(&loading->peers);
    const struct table *nodes = snapshot_table(loading->tables, &node_schema);
    const struct table *ends = snapshot_table(loading->tables, &end_schema);
    const struct table *sweeps = snapshot_table(loading->tables, &sweep_schema);
    struct topology_port *port = topology->ports;
    size_t node_rows = 0;
    size_t end_rows = 0;

    if (!topology->node_count)
        return 0;
    for (size_t i = 0; i < topology->node_count; i++) {
        struct topology_node *node = &topology->nodes[i];
        struct short_text guid = text_of_guid(node->info.guid);

        node->is_published = is_next_row(nodes, KEY(guid.text, node->name), &node_rows);
        for (node->ports = port; port < node->ports + node->port_count; port++) {
            port->node = node;
            port->is_published = is_next_row(
                ends, KEY(guid.text, node->name, text_of_number(port->number).text), &end_rows);
        }
    }
    if (node_rows != table_row_count(nodes) || end_rows != table_row_count(ends))
        return error_set(error, "the fabric's rows do not agree with its nodes");
    for (size_t i = 0; i < topology->port_count; i++)
        topology->ports[i].peer =
            node_port(topology_find_node(topology, peers[i].guid), peers[i].port);
    topology->unasked = sweeps ? table_value(sweeps, 0, SWEEP_UNASKED) : 0;
    loading->bundle->topology =
        topology_acquire(topology_seal(topology, snapshot_acquire(loading->tables)));
    return 0;
}
