/* The journal's table of jobs, so that a job can be asked about after Slurm has forgotten it. */
#pragma once

#include "alerts/journal/database.h"
#include "collectors/jobs/jobs.h"

/* Zeroed asks for every job. */
struct job_query {
    uint64_t id;       /* 0 for any; Slurm uses an ID again, and a requeued job runs twice */
    uint64_t since_ms; /* a job counts if any part of its run lies between the two */
    uint64_t until_ms; /* 0 for no end */
};

/* The job lasts only for the call. Returning false ends the query. */
struct job_visitor {
    bool (*visit)(void *context, const struct job *job);
    void *context;
};

/* The latest start first. Returns as database_result(). */
MUST_CHECK int query_jobs(struct database *database, const struct job_query *query,
                          struct job_visitor visitor, struct error *error);

/* The ID of a job, or the own ID of the latest such task of an array; 0 if there is no such task. A
 * failure shows in database_result(). */
uint64_t query_job_id(struct database *database, struct job_key key);

/* Takes the place of the same run of that job, but keeps the hosts that the run has had. */
void store_job(struct database *database, const struct job *job);

/* Writes what differs from the stored jobs. A stored job that runs, and that the list lacks, ends
 * at that time or at its limit, whichever is earlier. */
void store_jobs(struct database *database, const struct jobs *jobs, uint64_t wall_ms);

/* What the settings ask of the jobs that are already stored. */
struct job_policy {
    bool is_off; /* so nobody will see them end */
    bool hides_names;
};

void store_job_policy(struct database *database, struct job_policy policy, uint64_t wall_ms);

/* Of those that ended before that time, the oldest. Returns whether there were any. */
bool remove_jobs(struct database *database, uint64_t before_ms, uint64_t most);
