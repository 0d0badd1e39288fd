#include "collectors/routes/graph.h"

#include "collectors/base/mem.h"
#include "collectors/routes/tables.h"

/* A host that hangs, or shares its address, has an alert of its own. An aggregation node is no
 * host: routing engines leave the nodes on two spines without a route to each other. */
static bool has_host(const struct topology_port *port)
{
    const struct topology_port *peer = port->peer;

    return peer && peer->node->info.type == NODE_ADAPTER && peer->lid < UNICAST_LIDS &&
           route_cross(port, peer->lid) == ROUTE_DELIVERED && peer->state == LINK_ACTIVE &&
           !(port->peer_is_silent && peer->sighting != PORT_SEEN) && !port->peer_is_duplicate &&
           !peer->node->has_duplicate_lid && !node_is_aggregator(peer->node);
}

static void add_switch(struct graph *graph, const struct topology_node *node)
{
    struct graph_switch *added = &graph->switches[graph->switch_count];

    *added = (struct graph_switch){.node = node,
                                   .first_channel = graph->channel_count,
                                   .channel_count = node->ports[node->port_count - 1].number + 1U,
                                   .first_host = graph->host_count};
    for (size_t i = 0; i < node->port_count; i++) {
        const struct topology_port *host = node->ports[i].peer;

        if (has_host(&node->ports[i]))
            graph->hosts[graph->host_count++] =
                (struct graph_host){host, (uint16_t)(host->lid >> host->lmc << host->lmc),
                                    (uint16_t)BIT(host->lmc), graph->switch_count};
    }
    added->host_count = graph->host_count - added->first_host;
    graph->channel_count += added->channel_count;
    graph->switch_count++;
}

static void join_switches(struct graph *graph)
{
    graph->far = mem_alloc(graph->channel_count, sizeof(*graph->far));
    for (uint32_t i = 0; i < graph->switch_count; i++) {
        const struct graph_switch *at = &graph->switches[i];

        for (unsigned number = 0; number < at->channel_count; number++) {
            const struct topology_port *port = node_port(at->node, number);

            graph->far[at->first_channel + number] = route_cross(port, 0) == ROUTE_GOES_ON
                                                         ? graph_find(graph, port->peer->node)
                                                         : NOWHERE;
        }
    }
}

void graph_init(struct graph *graph, const struct topology *topology,
                const struct topology_subnet *subnet)
{
    size_t switches = 0;
    size_t hosts = 0;

    *graph = (struct graph){.subnet = subnet};
    for (size_t i = 0; i < topology->node_count; i++)
        switches += topology->nodes[i].info.type == NODE_SWITCH;
    for (size_t i = 0; i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        hosts += has_host(port);
        graph->direct_pairs += port->subnet == subnet && !port_is_on_switch(port) && has_host(port);
    }
    graph->switches = mem_alloc(switches, sizeof(*graph->switches));
    graph->hosts = mem_alloc(hosts, sizeof(*graph->hosts));
    for (size_t i = 0; i < topology->node_count; i++) {
        const struct topology_node *node = &topology->nodes[i];

        if (node->info.type == NODE_SWITCH && node->subnet == subnet && node->port_count)
            add_switch(graph, node);
    }
    join_switches(graph);
}

void graph_fini(struct graph *graph)
{
    free(graph->switches);
    free(graph->hosts);
    free(graph->far);
}

static int compare_with_switch(const void *node, const void *item)
{
    const struct topology_node *one = node;
    const struct topology_node *other = ((const struct graph_switch *)item)->node;

    return (one > other) - (one < other);
}

uint32_t graph_find(const struct graph *graph, const struct topology_node *node)
{
    const struct graph_switch *found = bsearch(node, graph->switches, graph->switch_count,
                                               sizeof(*graph->switches), compare_with_switch);

    return found ? (uint32_t)(found - graph->switches) : NOWHERE;
}

void graph_measure(const struct graph *graph, uint32_t from, uint32_t *distances)
{
    uint32_t *queue = mem_alloc(graph->switch_count, sizeof(*queue));
    uint32_t count = 0;

    memset(distances, 0xff, graph->switch_count * sizeof(*distances));
    distances[queue[count++] = from] = 0;
    for (uint32_t next = 0; next < count; next++) {
        const struct graph_switch *at = &graph->switches[queue[next]];

        for (uint32_t number = 1; number < at->channel_count; number++) {
            uint32_t far = graph->far[at->first_channel + number];

            if (far != NOWHERE && distances[far] == NOWHERE)
                distances[queue[count++] = far] = distances[queue[next]] + 1;
        }
    }
    free(queue);
}
