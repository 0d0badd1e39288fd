/* What Slurm last said. A list never changes once it is shared, and any thread that holds a
 * reference may read it. All its texts are printable. */
#pragma once

#include "collectors/base/macros.h"
#include "collectors/base/text.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define JOBS_NAME "jobs"

enum { MOST_JOB_HOSTS = 65536 };

/* A job as squeue names it: 4711, or 4711_3 for a task of an array. */
struct job_key {
    uint64_t id;
    bool is_task;
    uint64_t task;
};

/* Also takes 4711+1, which gives 4711, as the components of a heterogeneous job are one job. */
bool job_key_parse(const char *text, struct job_key *key);
struct short_text job_key_text(struct job_key key);

struct job {
    uint64_t id;
    uint64_t start_ms; /* by the wall clock */
    uint64_t end_ms;   /* 0 while it runs */
    char *user;        /* empty without jobs.users, as is the name */
    char *name;
    char *hosts;       /* a hostlist of host names, which need not be Slurm's names for the nodes */
    uint64_t limit_ms; /* while it runs: when Slurm would end it; 0 if that is not known */
    struct job_key in_array; /* zeroed unless it is a task, which has an `id` of its own too */
    bool is_end_estimated;   /* only in the journal: `end_ms` is the latest that it can have been */
};

/* Why Slurm expects a host to be off the fabric. */
enum host_absence { ABSENCE_POWERED_DOWN, ABSENCE_REBOOTING, ABSENCE_MAINTENANCE, ABSENCES };

struct jobs {
    atomic_uint references;
    uint64_t generation; /* another whenever the rest differs from the list before */
    struct job *items;   /* by ID: those that run, and those that Slurm still lists as ended */
    size_t count;
    bool lacks_items;       /* Slurm has told only of its nodes, so an unlisted job may still run */
    char *absent[ABSENCES]; /* hostlists of host names, never NULL */
};

/* Both take NULL. */
const struct jobs *jobs_acquire(const struct jobs *jobs);
void jobs_release(const struct jobs *jobs);

struct job job_copy(const struct job *job); /* needs job_fini() */
void job_fini(struct job *job);

/* NULL if the list, which may be NULL, does not have that job, or that run of the job. */
const struct job *jobs_find(const struct jobs *jobs, uint64_t id);
const struct job *jobs_find_run(const struct jobs *jobs, uint64_t id, uint64_t start_ms);

/* In all but their generation. */
bool jobs_are_equal(const struct jobs *one, const struct jobs *other);
