/* Sweeps every subnet that the host is attached to, and keeps the baseline. For one thread. */
#pragma once

#include "collectors/baseline/acceptance.h"
#include "collectors/fabric/plan.h"
#include "collectors/fabric/sweep/depth.h"
#include "collectors/fabric/topology.h"
#include "collectors/mad/ports.h"

#define FABRIC_NAME "fabric"

struct sweeper;

struct sweep_order {
    enum walk_depth depth; /* of its first pass */
    bool is_only_sweep;    /* of a command, so it waits much longer for far ends that are silent */
    uint64_t wall_ms;
    uint64_t monotonic_ms;
    const atomic_bool *cancelled;                                  /* optional */
    void (*progress)(void *context, size_t nodes, size_t replies); /* optional */
    void *progress_context;
};

/* Both take over the plan. */
struct sweeper *sweeper_new(struct fabric_plan *plan, struct mad_ports *mad_ports);
void sweeper_replan(struct sweeper *sweeper, struct fabric_plan *plan);
void sweeper_free(struct sweeper *sweeper);

/* Returns 0, or:
 *
 *     -ENODEV      no local port could be used
 *     -ENETDOWN    no local port leads into the fabric
 *     -ETIME       ports could not be read, or far ends were left unasked
 *     -ECANCELED   nothing may be shown of this sweep; after the others, what is known may be */
MUST_CHECK int sweeper_sweep(struct sweeper *sweeper, const struct sweep_order *order);

/* Between sweeps. The first retries the adapters that were silent, which the next sweep otherwise
 * does before it begins. The second polls the states of the links. Each returns whether there is a
 * change for a sweep to find. `cancelled` is optional. */
bool sweeper_knock(struct sweeper *sweeper, const atomic_bool *cancelled);
MUST_CHECK bool sweeper_poll(struct sweeper *sweeper, const atomic_bool *cancelled);

/* Stores what the last sweep has added to the baseline. */
void sweeper_save(struct sweeper *sweeper);

/* What the last sweep found. The caller releases it. */
const struct topology *sweeper_topology(const struct sweeper *sweeper);

/* The tables of that topology, with the sweeper's figures added to `own`, which it takes over. The
 * caller releases the result. */
const struct snapshot *sweeper_describe(const struct sweeper *sweeper,
                                        const struct topology *topology, struct snapshot *own);

/* With fabric.reset-saturated, clears the nearly full counters of the last sweep. Call it once
 * they have been published. */
void sweeper_reset_counters(struct sweeper *sweeper);

/* Takes what the last sweep found as normal, and stores it. */
MUST_CHECK int sweeper_accept(struct sweeper *sweeper, struct acceptance *acceptance,
                              struct error *error);
