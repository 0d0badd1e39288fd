#include "tests/rigs/replay_topology.h"

#include "collectors/base/mem.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/port.h"

#include <assert.h>

static uint64_t number_in(const struct table *table, size_t row, unsigned label)
{
    return strtoull(table_label(table, row, label), NULL, 0);
}

static const struct topology_port *find_port(const struct topology *topology, uint64_t guid,
                                             uint64_t number)
{
    return node_port(topology_find_node(topology, guid), (unsigned)number);
}

static void add_node(struct topology *topology, const struct table *nodes, size_t row)
{
    struct topology_node *node = &topology->nodes[topology->node_count++];
    bool is_switch = strcmp(table_label(nodes, row, NODE_LABEL_KIND), "switch") == 0;

    node->info.guid = number_in(nodes, row, NODE_LABEL_GUID);
    node->info.type = is_switch ? NODE_SWITCH : NODE_ADAPTER;
    node->name = mem_strdup(table_label(nodes, row, NODE_LABEL_NODE));
    node->subnet = topology->subnets;
    node->is_published = true;
    if (table_value(nodes, row, NODE_LOST))
        node->presence = NODE_IS_LOST;
    else if (table_value(nodes, row, NODE_UNREACHABLE))
        node->presence = NODE_OUT_OF_REACH;
    else if (table_value(nodes, row, NODE_RESPONSIVE))
        node->presence = NODE_ANSWERS;
}

/* A counter that ibwatch clears rises as its accumulated series does. */
static const struct counter_reading *read_counters(const struct snapshot *series, size_t row,
                                                   const struct counter_reading *last)
{
    const struct table *ends = snapshot_table(series, &end_schema);
    const struct table *accumulated = snapshot_table(series, &accumulated_schema);
    uint64_t values[PORT_ALL_PMA_COUNTERS];
    struct counter_sample sample = {
        .present = table_present(ends, row) & (BIT(PORT_ALL_PMA_COUNTERS) - 1),
        .full = table_saturated(ends, row),
        .values = values,
    };

    for (unsigned i = 0; i < PORT_ALL_PMA_COUNTERS; i++) {
        const struct column *column = &end_schema.columns[i];
        char stem[64];
        size_t found;

        text_copy(stem, column_stem_length(column) + 1, column->name);
        values[i] = table_value(ends, row, i);
        if (table_find(accumulated,
                       KEY(table_label(ends, row, 0), table_label(ends, row, 1),
                           table_label(ends, row, 2), stem),
                       4, &found))
            values[i] = table_value(accumulated, found, 0);
    }
    return counter_reading_next(last, &sample);
}

static void add_port(struct topology *topology, const struct snapshot *series, size_t row,
                     const struct topology *last)
{
    const struct table *ends = snapshot_table(series, &end_schema);
    uint64_t guid = number_in(ends, row, END_LABEL_GUID);
    struct topology_node *node = (struct topology_node *)topology_find_node(topology, guid);
    struct topology_port *port = &topology->ports[topology->port_count++];
    const struct topology_port *before =
        find_port(last, guid, number_in(ends, row, END_LABEL_PORT));

    assert(node);
    if (node->port_count++ == 0)
        node->ports = port;
    *port = (struct topology_port){
        .node = node,
        .guid = number_in(ends, row, END_LABEL_PORT_GUID),
        .number = (uint8_t)number_in(ends, row, END_LABEL_PORT),
        .is_published = true,
        .sighting = table_value(ends, row, PORT_STATE) ? PORT_SEEN : PORT_UNSEEN,
        .state = (uint8_t)table_value(ends, row, PORT_STATE),
        .peer_is_duplicate = table_value(ends, row, PORT_PEER_DUPLICATE),
        .is_recabled = table_value(ends, row, PORT_CABLING_CHANGED),
        .is_displaced = table_value(ends, row, PORT_DISPLACED),
        .has_lost_switch = table_value(ends, row, PORT_SWITCH_LOST),
        .counters = read_counters(series, row, before ? before->counters : NULL),
    };
}

const struct topology *topology_of_series(const struct snapshot *series,
                                          const struct topology *last)
{
    const struct table *nodes = snapshot_table(series, &node_schema);
    const struct table *ends = snapshot_table(series, &end_schema);
    const struct table *subnets = snapshot_table(series, &subnet_schema);
    struct topology *topology = topology_new(table_row_count(nodes), table_row_count(ends), 1, 0);

    topology->subnets[0].is_managed = subnets && table_value(subnets, 0, SUBNET_MASTERS);
    for (size_t row = 0; row < table_row_count(nodes); row++)
        add_node(topology, nodes, row);
    for (size_t row = 0; row < table_row_count(ends); row++)
        add_port(topology, series, row, last);
    for (size_t row = 0; row < table_row_count(ends); row++) {
        struct topology_port *port = &topology->ports[row];

        port->peer = find_port(topology, number_in(ends, row, END_LABEL_PEER_GUID),
                               number_in(ends, row, END_LABEL_PEER_PORT));
        port->is_linked = port->peer && port_is_up(port);
    }
    return topology_seal(topology, snapshot_acquire(series));
}
