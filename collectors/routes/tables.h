/* The reader of forwarding tables. The visit of the interval reads a whole table, and any other
 * visit only the blocks that were ordered. */
#pragma once

#include "collectors/fabric/routes.h"
#include "collectors/readers/roster.h"

enum { UNICAST_LIDS = 0xc000, UNICAST_BLOCKS = UNICAST_LIDS / LIDS_IN_BLOCK };

/* Zeroed is empty. */
struct block_set {
    uint64_t words[UNICAST_BLOCKS / 64];
};

static inline void block_set_add_lid(struct block_set *set, unsigned lid)
{
    set->words[lid / LIDS_IN_BLOCK / 64] |= BIT(lid / LIDS_IN_BLOCK % 64);
}

static inline bool block_set_has(const struct block_set *set, unsigned block)
{
    return set->words[block / 64] & BIT(block % 64);
}

static inline void block_set_fill(struct block_set *set)
{
    memset(set, 0xff, sizeof(*set));
}

static inline void block_set_join(struct block_set *set, const struct block_set *more)
{
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        set->words[i] |= more->words[i];
}

/* Blocks to read. A subnet's orders are numbered from 1. */
struct order {
    uint32_t number;
    struct block_set blocks;
};

struct table_reading {
    const struct forwarding_table *table; /* NULL until a visit has come to its end */
    uint32_t served;                      /* `table` has all that the orders up to this asked for */
    uint64_t whole_ms;                    /* when it was last read whole */
    bool has_gaps;                        /* some entries of `table` are EXIT_UNREAD */

    /* The reader's own. */
    struct order waiting;
    struct order begun;
    struct forwarding_table *draft;
    unsigned next_block;
    bool reads_whole;
    unsigned failed_visits; /* in a row */
};

extern const struct reader table_reader;

/* Of a switch in the roster. */
struct table_reading *table_reading_of(struct reader_node *node);

/* NULL if the switch does not answer, or its table is unread or too old. */
const struct forwarding_table *table_trusted(struct reader_node *node);

void table_order(struct reader_node *node, const struct order *order);

/* Whether another visit is needed, for an order or for what the last visit could not read. */
bool table_is_behind(struct reader_node *node);
