#include "collectors/fabric/routes.h"

#include "collectors/base/mem.h"

struct forwarding_table *forwarding_table_new(uint64_t guid, uint16_t top)
{
    struct forwarding_table *table = mem_alloc(1, sizeof(*table) + top + 1);

    table->references = 1;
    table->guid = guid;
    table->top = top;
    memset(table->exits, EXIT_UNREAD, (size_t)top + 1);
    return table;
}

const struct forwarding_table *forwarding_table_acquire(const struct forwarding_table *table)
{
    ((struct forwarding_table *)table)->references++;
    return table;
}

void forwarding_table_release(const struct forwarding_table *table)
{
    if (table && --((struct forwarding_table *)table)->references == 0)
        free((void *)table);
}

static int compare_with_table(const void *guid, const void *table)
{
    uint64_t one = *(const uint64_t *)guid;
    uint64_t other = (*(const struct forwarding_table *const *)table)->guid;

    return (one > other) - (one < other);
}

static int compare_tables(const void *left, const void *right)
{
    return compare_with_table(&(*(const struct forwarding_table *const *)left)->guid, right);
}

const struct routes *routes_new(const struct forwarding_table *const *tables, size_t count)
{
    struct routes *routes = mem_alloc(1, sizeof(*routes) + count * sizeof(void *));

    routes->references = 1;
    routes->count = count;
    for (size_t i = 0; i < count; i++)
        routes->tables[i] = forwarding_table_acquire(tables[i]);
    qsort(routes->tables, count, sizeof(void *), compare_tables);
    return routes;
}

const struct routes *routes_acquire(const struct routes *routes)
{
    if (routes)
        ((struct routes *)routes)->references++;
    return routes;
}

void routes_release(const struct routes *routes)
{
    if (!routes || --((struct routes *)routes)->references > 0)
        return;
    for (size_t i = 0; i < routes->count; i++)
        forwarding_table_release(routes->tables[i]);
    free((void *)routes);
}

const struct forwarding_table *routes_table(const struct routes *routes, uint64_t guid)
{
    const struct forwarding_table *const *found =
        routes ? bsearch(&guid, routes->tables, routes->count, sizeof(void *), compare_with_table)
               : NULL;

    return found ? *found : NULL;
}

bool node_answers_smps(const struct topology_node *node)
{
    for (size_t i = 0; i < node->port_count; i++)
        if (node->ports[i].sighting == PORT_SEEN)
            return true;
    return false;
}

static bool owns_lid(const struct topology_port *port, uint16_t lid)
{
    return port->lid && port->lid >> port->lmc == lid >> port->lmc;
}

enum route_end route_cross(const struct topology_port *exit, uint16_t lid)
{
    if (exit && exit->sighting == PORT_UNSEEN)
        return ROUTE_UNKNOWN;
    /* A link in Init carries management packets only. */
    if (!exit || exit->state < LINK_ACTIVE)
        return ROUTE_DEAD_PORT;
    if (!exit->peer || !exit->is_linked)
        return ROUTE_UNKNOWN;
    if (port_is_on_switch(exit->peer))
        return ROUTE_GOES_ON;
    if (!exit->peer->lid)
        return ROUTE_UNKNOWN;
    return owns_lid(exit->peer, lid) ? ROUTE_DELIVERED : ROUTE_WRONG_HOST;
}

static bool has_passed(const struct route *route, const struct topology_node *node)
{
    for (size_t i = 0; i < route->count; i++)
        if (route->exits[i]->node == node)
            return true;
    return false;
}

static enum route_end leave_by(struct route *route, const struct topology_port *exit, uint16_t lid)
{
    if (exit)
        route->exits[route->count++] = exit;
    return route_cross(exit, lid);
}

static enum route_end pass_switch(const struct routes *routes, struct route *route,
                                  const struct topology_port *entry, uint16_t lid)
{
    const struct forwarding_table *table = routes_table(routes, entry->node->info.guid);

    if (has_passed(route, entry->node) || route->count == LONGEST_ROUTE)
        return ROUTE_LOOP;
    route->last = entry->node;
    route->last_exit = forwarding_exit(table, lid);
    route->is_adaptive |= table && table->is_adaptive;
    switch (route->last_exit) {
    case EXIT_UNREAD:
        return ROUTE_UNKNOWN;
    case EXIT_NONE:
        return ROUTE_NO_ENTRY;
    case 0:
        return owns_lid(entry, lid) ? ROUTE_DELIVERED : ROUTE_WRONG_HOST;
    default:
        return leave_by(route, node_port(entry->node, route->last_exit), lid);
    }
}

void route_follow(const struct routes *routes, const struct topology_port *from, uint16_t lid,
                  struct route *route)
{
    *route = (struct route){.last = from->node, .last_exit = from->number};
    route->end = port_is_on_switch(from) ? pass_switch(routes, route, from, lid)
                                         : leave_by(route, from, lid);
    while (route->end == ROUTE_GOES_ON)
        route->end = pass_switch(routes, route, route->exits[route->count - 1]->peer, lid);
}
