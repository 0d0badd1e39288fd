/* Gathers one answer of Slurm: first its nodes, and then its jobs. Each field may have the shape of
 * any release from 22.05 on. */
#pragma once

#include "collectors/base/names.h"
#include "collectors/jobs/elements.h"
#include "collectors/jobs/jobs.h"

enum {
    MOST_NODES = 262144,
    MOST_JOBS = 262144,        /* that have started */
    MOST_PLACEMENTS = 1 << 21, /* the hosts of all those jobs, added up */
    LONGEST_JOB_TEXT = 256,    /* a longer name is cut */
};

/* Zeroed but for the first two members, it is ready. */
struct answer {
    bool keeps_names;
    const struct jobs *before; /* borrowed; may be NULL */

    struct slurm_node *nodes;
    size_t node_count, node_capacity;
    size_t busy_nodes;
    bool has_all_nodes;
    bool lacks_jobs;
    struct slurm_job *jobs;
    size_t job_count, job_capacity;
    size_t listed_jobs; /* with those that wait */
    size_t placements;
};

struct element_list answer_nodes(struct answer *answer);

/* Only after the last node. */
struct element_list answer_jobs(struct answer *answer);

/* For a poll that got only the nodes. `earlier` stands in for the jobs; with NULL they are unknown.
 */
void answer_replace_jobs(struct answer *answer, const struct jobs *earlier);

/* The caller releases the list, which is `before` again if nothing has changed. `present` gets the
 * hosts that should be on the fabric. */
const struct jobs *answer_conclude(struct answer *answer, struct names *present);
void answer_fini(struct answer *answer);
