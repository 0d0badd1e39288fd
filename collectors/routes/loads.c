#include "collectors/routes/loads.h"

#include "collectors/schema/routes.h"

/* Tables may show a reroute for so many sweeps before the topology shows the link to be down. */
enum { SWEEPS_OF_LAG = 2 };

static void remember(struct port_memory *memory, uint32_t routes, uint32_t sweep)
{
    if (!memory->is_known) {
        *memory = (struct port_memory){routes, routes, sweep, true};
    } else if (routes != memory->routes) {
        if (sweep - memory->sweep > SWEEPS_OF_LAG)
            memory->earlier_routes = memory->routes;
        memory->routes = routes;
        memory->sweep = sweep;
    }
}

/* Settles what a link that is down had. If ibwatch has never seen the link up, only a table that
 * still points to the port can tell. */
static void remember_loss(struct port_memory *memory, uint32_t stale_routes, uint32_t sweep)
{
    if (!memory->is_known && stale_routes)
        remember(memory, stale_routes, sweep);
    if (sweep - memory->sweep <= SWEEPS_OF_LAG)
        memory->routes = MAX(memory->routes, memory->earlier_routes);
}

/* Returns whether the routes of either direction are known. */
static bool count_lost(const struct watch *watch, const struct graph *graph,
                       const struct topology_port *port, uint64_t *routes)
{
    const struct topology_port *ends[] = {port, port_partner(port)};
    bool is_known = false;

    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        uint32_t at = ends[i] ? graph_find(graph, ends[i]->node) : NOWHERE;

        if (at == NOWHERE)
            return false;
        is_known |= watch->switches[at].ports[ends[i]->number].is_known;
        *routes += watch->switches[at].ports[ends[i]->number].routes;
    }
    return is_known;
}

static struct row add_row(const struct topology_port *port, struct snapshot *out)
{
    return snapshot_add_row(out, &port_routes_schema,
                            KEY(text_of_guid(port->node->info.guid).text, port->node->name,
                                text_of_number(port->number).text));
}

static void follow_switch(struct watch *watch, const struct flows *flows, uint32_t index,
                          bool are_known, struct snapshot *out)
{
    const struct graph_switch *at = &flows->graph->switches[index];

    for (size_t i = 0; i < at->node->port_count; i++) {
        const struct topology_port *port = &at->node->ports[i];
        struct port_memory *memory = &watch->switches[index].ports[port->number];
        uint32_t routes = flows->loads[at->first_channel + port->number];

        if (port->state == LINK_DOWN) {
            remember_loss(memory, are_known ? routes : 0, watch->sweep);
        } else if (port->state == LINK_ACTIVE && are_known && at->table) {
            remember(memory, routes, watch->sweep);
            row_set(add_row(port, out), PORT_ROUTES, routes);
        }
    }
}

void loads_publish(struct watch *watch, const struct flows *flows, bool are_known,
                   struct snapshot *out)
{
    const struct graph *graph = flows->graph;

    for (uint32_t i = 0; i < graph->switch_count; i++)
        follow_switch(watch, flows, i, are_known, out);
    for (uint32_t i = 0; i < graph->switch_count; i++) {
        const struct topology_node *node = graph->switches[i].node;

        for (size_t j = 0; j < node->port_count; j++) {
            uint64_t routes = 0;

            if (node->ports[j].state == LINK_DOWN &&
                count_lost(watch, graph, &node->ports[j], &routes))
                row_set(add_row(&node->ports[j], out), PORT_ROUTES_LOST, routes);
        }
    }
}
