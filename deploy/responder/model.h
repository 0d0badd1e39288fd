/* The modelled fabric: the file $RESPONDER_MODEL, which tests/rigs/responder.py keeps mapped too.
 * That side may change the settings at any time, and this side adds to the counts. Times are those
 * of CLOCK_MONOTONIC. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER UINT64_MAX

enum { NS_PER_US = 1000, NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

/* These two are in the order of Table and COUNTS in tests/rigs/responder.py. */
enum table { TABLE_NONE, TABLE_TRUE, TABLE_SWAPPED, TABLE_FROZEN, TABLE_REFUSED };
enum count {
    COUNT_SMPS,
    COUNT_PMA_QUERIES,
    COUNT_TABLE_READS,
    COUNT_DROPS,
    COUNT_LOSSES,
    COUNT_TIMEOUTS,
    COUNT_SIMULATOR_QUERIES,
    COUNT_SMP_HOPS,
    MOST_SMPS,
    MOST_SMPS_TO_NODE,
    COUNTS,
};

struct node {
    uint64_t guid;
    _Atomic uint64_t changed_ns; /* when one of its links last did; NEVER while one is changing */
    _Atomic uint64_t served;
    uint16_t ports;
    uint16_t table;
    uint32_t is_silent;
};

struct model {
    uint32_t is_timed; /* otherwise replies and losses come as fast as ibsim gives them */
    uint32_t service_us;
    uint32_t hop_us;
    uint32_t drops_smps;
    uint32_t has_wide_errors;
    uint32_t seed;
    double loss;
    _Atomic uint64_t recabled_ns;     /* since then, a path may lead to another node */
    _Atomic uint64_t reconfigured_ns; /* since then, any port may have another state or LID */
    _Atomic uint64_t counts[COUNTS];
    uint64_t node_count;
    struct node nodes[]; /* by rising GUID */
};

/* NULL unless $RESPONDER_MODEL is set. */
extern struct model *model;

uint64_t now_ns(void);

/* NULL if there is no such node, or no model. */
struct node *model_node(uint64_t guid);

/* Zeroed room of this process's own, for each node. */
void *model_room_for_nodes(uint64_t size);

void model_note_most(enum count count, uint64_t value);
