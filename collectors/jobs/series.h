/* The tables of the jobs collector. */
#pragma once

#include "collectors/fabric/hosts.h"
#include "collectors/jobs/jobs.h"

/* Slurm's last answer. */
struct cluster {
    const struct jobs *jobs;
    struct names present; /* the hosts that should be on the fabric */
    uint64_t wall_ms;
};

/* Returns a sealed snapshot. `unmatched` gets the hostlist of the present hosts that have no
 * adapter; without a whole topology, which may be NULL, there are none to be told. */
const struct snapshot *jobs_series(const struct cluster *cluster, const struct topology *topology,
                                   struct buf *unmatched);
