#pragma once

#include "collectors/registry/snapshot.h"

#include <stdatomic.h>

/* Zero all but the start. Any thread may use it. */
struct process {
    uint64_t started_wall_ms;
    _Atomic uint64_t descriptors;
    _Atomic uint64_t recount_at_ms;
};

/* Adds the process_* figures that Prometheus expects of every target. */
void process_describe(struct process *process, struct snapshot *out);
