/* The journal's jobs as /api/v1/jobs gives them. */
#pragma once

#include "alerts/journal/jobs.h"
#include "exporter/api/events.h"

enum { USUAL_JOBS_LISTED = 100, MOST_JOBS_LISTED = 1000, LONGEST_JOB_SEARCH = 256 };

/* Zeroed asks for the jobs that run. */
struct jobs_request {
    struct event_request times;
    struct job_key id;
    uint64_t limit;     /* 0 for the usual */
    const char *search; /* borrowed; may be NULL */
};

/* Takes one of the route's parameters. A time such as 2h counts back from `now_ms`. */
MUST_CHECK int jobs_request_take(struct jobs_request *request, const char *name, const char *value,
                                 uint64_t now_ms, struct error *error);

/* `name` is the parameter's, for the error. */
MUST_CHECK int job_id_take(const char *name, const char *value, struct job_key *key,
                           struct error *error);

/* Without `shows_users`, names that were stored earlier are neither shown nor searched. */
json_t *job_json(const struct job *job, bool shows_users);

/* The ID of such a job, as squeue shows it. */
struct short_text job_json_name(json_t *job);

/* {"jobs": [...], "more"}, which the caller owns. Returns as database_result(). */
MUST_CHECK int jobs_list(struct database *database, const struct jobs_request *request,
                         bool shows_users, json_t **list, struct error *error);
