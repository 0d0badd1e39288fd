/* The switches' forwarding tables as they were last read, and the way that they give a packet.
 *
 * Tables and sets of tables never change once they are shared, and any thread that holds a
 * reference may read them. A new set shares the tables that have not changed. */
#pragma once

#include "collectors/fabric/topology.h"

enum {
    LIDS_IN_BLOCK = 64,
    EXIT_NONE = 255,    /* the table has no entry for that LID */
    EXIT_UNREAD = 254,  /* that part of the table was not read; no switch has so many ports */
    LONGEST_ROUTE = 64, /* in cables */
};

struct forwarding_table {
    atomic_uint references;
    uint64_t guid;
    bool is_adaptive; /* the switch may pick other ports than the table's */
    uint16_t top;     /* the highest LID that has an entry */
    uint8_t exits[];  /* by LID */
};

struct routes {
    atomic_uint references;
    size_t count;
    const struct forwarding_table *tables[]; /* by GUID */
};

/* Every entry is EXIT_UNREAD. */
struct forwarding_table *forwarding_table_new(uint64_t guid, uint16_t top);
const struct forwarding_table *forwarding_table_acquire(const struct forwarding_table *table);
void forwarding_table_release(const struct forwarding_table *table);

/* Takes a reference to each of the tables, which may come in any order. */
const struct routes *routes_new(const struct forwarding_table *const *tables, size_t count);

/* These three take NULL routes. */
const struct routes *routes_acquire(const struct routes *routes);
void routes_release(const struct routes *routes);
const struct forwarding_table *routes_table(const struct routes *routes, uint64_t guid);

/* The table may be NULL. */
static inline uint8_t forwarding_exit(const struct forwarding_table *table, uint16_t lid)
{
    return !table ? EXIT_UNREAD : lid > table->top ? EXIT_NONE : table->exits[lid];
}

/* Whether the node answered by directed route in the sweep. A node that no route leads to does, and
 * is called silent all the same. */
bool node_answers_smps(const struct topology_node *node);

enum route_end {
    ROUTE_DELIVERED,
    ROUTE_UNKNOWN, /* a table was not read, or a link was not seen */
    ROUTE_NO_ENTRY,
    ROUTE_DEAD_PORT,
    ROUTE_WRONG_HOST,
    ROUTE_LOOP,
    ROUTE_GOES_ON, /* only of one step: the packet has come to another switch */
};

/* What becomes of a packet for that LID that leaves by the port, which may be NULL. */
enum route_end route_cross(const struct topology_port *exit, uint16_t lid);

struct route {
    const struct topology_port *exits[LONGEST_ROUTE]; /* the first is the sender's own port */
    size_t count;
    enum route_end end;
    const struct topology_node *last; /* the last node that had the packet to send */
    uint8_t last_exit;                /* its entry, which may be a port that was never linked */
    bool is_adaptive;                 /* a switch on the way is, so this is the static route */
};

/* From an adapter's port, or from the switch that the port is on. */
void route_follow(const struct routes *routes, const struct topology_port *from, uint16_t lid,
                  struct route *route);
