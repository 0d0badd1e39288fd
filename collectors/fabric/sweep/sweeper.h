/* Sweeps every subnet that the host is attached to, and keeps the baseline. For one thread. */
#pragma once

#include "collectors/fabric/baseline/baseline.h"
#include "collectors/fabric/plan.h"
#include "collectors/mad/ports.h"

struct sweeper;

struct sweep_order {
    bool full;
    uint64_t now;                                                  /* seconds since 1970 */
    const atomic_bool *cancelled;                                  /* optional */
    void (*progress)(void *context, size_t nodes, size_t replies); /* optional */
    void *progress_context;
};

/* Both take over the plan. */
struct sweeper *sweeper_new(struct fabric_plan *plan, struct mad_ports *mad_ports);
void sweeper_replan(struct sweeper *sweeper, struct fabric_plan *plan);
void sweeper_free(struct sweeper *sweeper);

/* Returns 0; -ENODEV if no local port could be used, which leaves what is remembered to be shown;
 * or -ECANCELED, which leaves nothing. */
MUST_CHECK int sweeper_sweep(struct sweeper *sweeper, const struct sweep_order *order);

/* Stores what the last sweep has added to the baseline. */
void sweeper_save(struct sweeper *sweeper);

/* Adds what the last sweep found. */
void sweeper_describe(const struct sweeper *sweeper, struct snapshot *out);

/* With fabric.reset-saturated, clears the nearly full counters of the last sweep. Call it once
 * they have been published. */
void sweeper_reset_counters(struct sweeper *sweeper);

/* Takes what the last sweep found as normal, and stores it. `*ends` is the number in the scope. */
MUST_CHECK int sweeper_accept(struct sweeper *sweeper, struct fabric_scope scope, size_t *ends,
                              struct error *error);
