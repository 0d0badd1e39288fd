/* What is remembered of one subnet from sweep to sweep: what has changed, which blocks have to be
 * read again, and which findings still await their second reading. */
#pragma once

#include "collectors/routes/balance.h"
#include "collectors/routes/tables.h"

/* Something that looks wrong. It counts once the tables have been read again for it. */
struct suspicion {
    uint32_t signature; /* of what looks wrong; 0 if nothing does */
    uint32_t order;     /* the first that was given after it arose */
    uint32_t sweep;     /* the last before it arose */
};

struct lid_memory {
    struct suspicion suspicion;
    uint32_t owner;       /* a hash of the last host's port and its link; 0 if there was none */
    uint32_t owner_order; /* the first that was given after the owner changed */
    bool is_present;      /* the owner is among the graph's hosts */
    bool is_silent;
};

struct fault {
    uint8_t kind; /* enum route_end; ROUTE_DELIVERED if there is none */
    uint8_t exit;
    uint16_t lid;
    uint64_t host_guid;
};

struct port_memory {
    uint32_t routes;
    uint32_t earlier_routes; /* before the change at `sweep` */
    uint32_t sweep;
    bool is_known;
};

/* A table, and the last order that it has served. */
struct dated_table {
    const struct forwarding_table *table;
    uint32_t served;
};

struct switch_memory {
    uint64_t guid;
    struct reader_node *site; /* in the roster; valid during one conclusion */
    struct dated_table last;
    struct dated_table whole;  /* the last that had no gaps */
    struct dated_table before; /* a reroute that has yet to be told of; else it has no table */
    struct port_memory *ports; /* by number */
    size_t port_count;
    struct fault fault;         /* the last that was confirmed, until it is known to be gone */
    struct imbalance imbalance; /* likewise */
    bool is_trusted;            /* the switch answers, and its last table is not too old */
};

static inline void dated_table_set(struct dated_table *dated, struct dated_table value)
{
    if (value.table)
        forwarding_table_acquire(value.table);
    forwarding_table_release(dated->table);
    *dated = value;
}

struct watch {
    uint64_t subnet_id;
    struct switch_memory *switches; /* as in the last graph */
    size_t switch_count;
    struct lid_memory *lids;
    size_t lid_count;
    uint32_t links;  /* a hash of the links between switches, and of the master */
    uint32_t served; /* the last order that all trusted switches have served */
    uint32_t sweep;
    bool is_for_command;

    struct order next;      /* what is wanted, and has yet to be ordered */
    uint64_t next_order_ms; /* not before this */
    uint64_t paid_until_ms; /* the orders so far have used up the allowance until then */

    uint64_t reroute_ms;    /* when a reroute that has yet to be told of was noticed, or 0 */
    uint32_t reroute_order; /* it is over once this has been served without a further change */

    struct suspicion cycle_suspicion;
    char *cycle; /* in words, as last confirmed; NULL once it is known to be gone */

    const struct snapshot *verdict;
    uint32_t judged; /* a hash of all that the verdict rests on */
    struct block_set broken_blocks;
    bool has_suspects; /* that the verdict has yet to confirm */
};

void watch_init(struct watch *watch, uint64_t subnet_id);
void watch_fini(struct watch *watch);

/* Takes in a new graph and the tables as now read, and gives the graph its tables. Returns whether
 * the verdict is out of date. */
bool watch_follow(struct watch *watch, struct graph *graph, const struct topology *topology,
                  struct roster *roster);

/* Notes what looks wrong now, or 0, and returns whether that is confirmed. `served` is the last
 * order that all the switches concerned have served. */
bool watch_confirms(struct watch *watch, struct suspicion *suspicion, uint32_t signature,
                    uint32_t served);

/* The result is never 0. */
static inline uint32_t hash_with(uint32_t hash, uint64_t value)
{
    uint64_t mixed = (hash ^ value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);

    return (uint32_t)(mixed >> 32) | 1;
}
