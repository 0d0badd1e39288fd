/* A table has an entry for every host, but a spine gets the packets for only some. So the routes
 * are followed from where packets enter, and an entry that no route comes to makes no turn. */
#include "collectors/fabric/turns.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/routes.h"

enum { EXITS = UINT8_MAX + 1, LIDS = UINT16_MAX + 1 };

/* A bit for each value of a forwarding table's entry. EXIT_UNREAD stands for any port. */
struct exits {
    uint64_t bits[EXITS / 64];
};

/* A switch that keeps to its table, whose entries for hosts are all known. */
struct junction {
    const struct forwarding_table *table;
    uint16_t followed; /* the last LID whose route was followed from here */
    struct way {
        struct junction *next;
        struct exits onward; /* at the far end */
    } ways[EXITS];
};

struct turns {
    const struct topology *topology;
    struct junction **junctions; /* by node; NULL for any other node */
};

/* Routes to switches are left out: they carry next to nothing, and turn where no others do. */
struct host_lids {
    uint16_t items[LIDS];
    size_t count;
};

static void add_exit(struct exits *exits, uint8_t number)
{
    exits->bits[number / 64] |= BIT(number % 64);
}

static bool has_exit(const struct exits *exits, uint8_t number)
{
    return exits->bits[number / 64] & BIT(number % 64);
}

static struct junction **junction_of(const struct turns *turns, const struct topology_node *node)
{
    return &turns->junctions[node - turns->topology->nodes];
}

static void list_host_lids(const struct topology *topology, const struct topology_subnet *subnet,
                           struct host_lids *lids)
{
    lids->count = 0;
    for (size_t i = 0; i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (port->subnet != subnet || port_is_on_switch(port) || !port->lid)
            continue;
        for (unsigned offset = 0; offset < 1U << port->lmc && lids->count < LIDS; offset++)
            lids->items[lids->count++] = (uint16_t)(port->lid + offset);
    }
}

static bool is_whole(const struct forwarding_table *table, const struct host_lids *lids)
{
    if (!memchr(table->exits + 1, EXIT_UNREAD, table->top))
        return true;
    for (size_t i = 0; i < lids->count; i++)
        if (forwarding_exit(table, lids->items[i]) == EXIT_UNREAD)
            return false;
    return true;
}

static void add_junctions(struct turns *turns, const struct topology_subnet *subnet,
                          const struct host_lids *lids)
{
    for (size_t i = 0; i < turns->topology->node_count; i++) {
        const struct topology_node *node = &turns->topology->nodes[i];
        const struct forwarding_table *table =
            node->subnet == subnet ? routes_table(turns->topology->routes, node->info.guid) : NULL;

        if (table && !table->is_adaptive && is_whole(table, lids)) {
            turns->junctions[i] = mem_alloc(1, sizeof(struct junction));
            turns->junctions[i]->table = table;
        }
    }
}

/* Returns whether packets for any LID may enter here: from a host, or from a switch whose ways are
 * not known. Every Quantum has an aggregation node, which sends only to its neighbours. */
static bool join_neighbours(struct turns *turns, const struct topology_node *node)
{
    bool is_entry = false;

    for (const struct topology_port *port = node->ports; port < node->ports + node->port_count;
         port++) {
        struct junction *next = port->peer ? *junction_of(turns, port->peer->node) : NULL;

        (*junction_of(turns, node))->ways[port->number].next = next;
        is_entry |= port->peer && !next && route_cross(port, 0) != ROUTE_DEAD_PORT &&
                    !node_is_aggregator(port->peer->node);
    }
    return is_entry;
}

static void follow(struct junction *at, uint16_t lid)
{
    while (at && at->followed != lid) {
        struct way *way = &at->ways[forwarding_exit(at->table, lid)];

        at->followed = lid;
        at = way->next;
        add_exit(&way->onward, forwarding_exit(at ? at->table : NULL, lid));
    }
}

static void follow_routes(struct turns *turns, const struct topology_subnet *subnet)
{
    const struct topology *topology = turns->topology;
    struct host_lids *lids = mem_alloc(1, sizeof(*lids));
    struct junction **entries = mem_alloc(topology->node_count, sizeof(void *));
    size_t count = 0;

    list_host_lids(topology, subnet, lids);
    add_junctions(turns, subnet, lids);
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].subnet == subnet && turns->junctions[i] &&
            join_neighbours(turns, &topology->nodes[i]))
            entries[count++] = turns->junctions[i];
    for (size_t lid = 0; lid < lids->count; lid++)
        for (size_t i = 0; i < count; i++)
            follow(entries[i], lids->items[lid]);
    free(entries);
    free(lids);
}

struct turns *turns_new(const struct topology *topology)
{
    struct turns *turns = mem_alloc(1, sizeof(*turns));

    *turns = (struct turns){topology, mem_alloc(topology->node_count, sizeof(void *))};
    for (size_t i = 0; topology->routes && i < topology->subnet_count; i++)
        follow_routes(turns, &topology->subnets[i]);
    return turns;
}

void turns_free(struct turns *turns)
{
    for (size_t i = 0; i < turns->topology->node_count; i++)
        free(turns->junctions[i]);
    free(turns->junctions);
    free(turns);
}

bool turn_is_possible(const struct turns *turns, const struct topology_port *from,
                      const struct topology_port *to)
{
    const struct junction *junction = *junction_of(turns, from->node);

    return from->peer != to &&
           (!junction || has_exit(&junction->ways[from->number].onward, to->number) ||
            has_exit(&junction->ways[from->number].onward, EXIT_UNREAD));
}
