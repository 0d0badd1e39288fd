#include "collectors/fabric/turns.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/routes.h"

enum { EXITS = UINT8_MAX + 1, LIDS = UINT16_MAX + 1 };

/* A bit for each value of a forwarding table's entry. EXIT_UNREAD stands for any port. */
struct exits {
    uint64_t bits[EXITS / 64];
};

struct turns {
    const struct topology *topology;
    struct exits **onward; /* by node and port number: the exits at the far end */
    bool *is_switch_lid;   /* by subnet and LID */
};

static void add_exit(struct exits *exits, uint8_t number)
{
    exits->bits[number / 64] |= BIT(number % 64);
}

static bool has_exit(const struct exits *exits, uint8_t number)
{
    return exits->bits[number / 64] & BIT(number % 64);
}

static bool *switch_lids_of(const struct turns *turns, const struct topology_subnet *subnet)
{
    return &turns->is_switch_lid[(size_t)(subnet - turns->topology->subnets) * LIDS];
}

struct turns *turns_new(const struct topology *topology)
{
    struct turns *turns = mem_alloc(1, sizeof(*turns));

    turns->topology = topology;
    turns->onward = mem_alloc(topology->node_count, sizeof(void *));
    turns->is_switch_lid = mem_alloc(topology->subnet_count, LIDS * sizeof(bool));
    for (size_t i = 0; topology->routes && i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (port->subnet && port_is_on_switch(port))
            switch_lids_of(turns, port->subnet)[port->lid] = true;
    }
    return turns;
}

void turns_free(struct turns *turns)
{
    for (size_t i = 0; i < turns->topology->node_count; i++)
        free(turns->onward[i]);
    free(turns->onward);
    free(turns->is_switch_lid);
    free(turns);
}

/* NULL unless the node has a table, and keeps to the table. */
static const struct forwarding_table *static_table(const struct turns *turns,
                                                   const struct topology_node *node)
{
    const struct forwarding_table *table =
        port_is_on_switch(node->ports) ? routes_table(turns->topology->routes, node->info.guid)
                                       : NULL;

    return table && !table->is_adaptive ? table : NULL;
}

/* Routes to switches are left out: they carry next to nothing, and turn where no others do. */
static struct exits *find_onward_exits(const struct turns *turns, const struct topology_node *node)
{
    const struct forwarding_table *table = node->subnet ? static_table(turns, node) : NULL;
    const struct forwarding_table *next[EXITS] = {0};
    struct exits onward[EXITS] = {0};
    size_t count = (size_t)node->ports[node->port_count - 1].number + 1;
    struct exits *kept = mem_alloc(count, sizeof(*kept));

    for (size_t i = 0; table && i < node->port_count; i++)
        if (node->ports[i].peer)
            next[node->ports[i].number] = static_table(turns, node->ports[i].peer->node);
    for (unsigned lid = 1; table && lid <= table->top; lid++)
        if (!switch_lids_of(turns, node->subnet)[lid])
            add_exit(&onward[table->exits[lid]],
                     forwarding_exit(next[table->exits[lid]], (uint16_t)lid));
    for (size_t number = 0; number < count; number++) {
        kept[number] = onward[number];
        if (!table || has_exit(&onward[EXIT_UNREAD], EXIT_UNREAD))
            add_exit(&kept[number], EXIT_UNREAD);
    }
    return kept;
}

bool turn_is_possible(struct turns *turns, const struct topology_port *from,
                      const struct topology_port *to)
{
    if (from->peer == to)
        return false;
    if (!turns->topology->routes || !port_is_on_switch(from))
        return true;

    struct exits **onward = &turns->onward[from->node - turns->topology->nodes];
    if (!*onward)
        *onward = find_onward_exits(turns, from->node);
    return has_exit(&(*onward)[from->number], to->number) ||
           has_exit(&(*onward)[from->number], EXIT_UNREAD);
}
