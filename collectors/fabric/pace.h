/* When the sweeps, and the polls between them, are due. Times are on the monotonic clock. */
#pragma once

#include "collectors/fabric/plan.h"
#include "collectors/fabric/sweep/depth.h"

struct pace {
    uint64_t interval_ns;
    uint64_t discovery_interval_ns;
    uint64_t state_interval_ns; /* 0 is off */
    uint64_t full_walk_due_ns;
    uint64_t sweep_due_ns;
    uint64_t poll_due_ns;
};

/* The next sweep is a full one. */
struct pace pace_of_plan(const struct fabric_plan *plan);

/* Returns how deep the sweep that begins now is to go. */
enum walk_depth pace_begin_sweep(struct pace *pace, uint64_t now_ns);

void pace_note_poll(struct pace *pace, uint64_t began_ns, uint64_t ended_ns);

/* Of a walk that has followed a change. */
void pace_note_walk(struct pace *pace, uint64_t began_ns, uint64_t ended_ns);
