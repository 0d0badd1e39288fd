/* What Slurm last said. A list never changes once it is shared, and any thread that holds a
 * reference may read it. All its texts are printable. */
#pragma once

#include "collectors/base/macros.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define JOBS_NAME "jobs"

enum { MOST_JOB_HOSTS = 65536 };

struct job {
    uint64_t id;
    uint64_t start_ms; /* by the wall clock */
    uint64_t end_ms;   /* 0 while it runs */
    char *user;        /* empty without jobs.users, as is the name */
    char *name;
    char *hosts;       /* a hostlist of host names, which need not be Slurm's names for the nodes */
    uint64_t limit_ms; /* while it runs: when Slurm would end it; 0 if that is not known */
};

/* Why Slurm expects a host to be off the fabric. */
enum host_absence { ABSENCE_POWERED_DOWN, ABSENCE_REBOOTING, ABSENCE_MAINTENANCE, ABSENCES };

struct jobs {
    atomic_uint references;
    uint64_t generation; /* another whenever the rest differs from the list before */
    struct job *items;   /* by ID: those that run, and those that Slurm still lists as ended */
    size_t count;
    char *absent[ABSENCES]; /* hostlists of host names, never NULL */
};

/* Both take NULL. */
const struct jobs *jobs_acquire(const struct jobs *jobs);
void jobs_release(const struct jobs *jobs);
void job_fini(struct job *job);

/* NULL if the list, which may be NULL, does not have that run of the job. */
const struct job *jobs_find_run(const struct jobs *jobs, uint64_t id, uint64_t start_ms);

/* In all but their generation. */
bool jobs_are_equal(const struct jobs *one, const struct jobs *other);
