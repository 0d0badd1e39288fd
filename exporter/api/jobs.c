#include "exporter/api/jobs.h"

#include "alerts/alert.h"
#include "collectors/base/json.h"
#include "collectors/base/parse.h"
#include "exporter/report/figures.h"

int job_id_take(const char *name, const char *value, struct job_key *key, struct error *error)
{
    if (!job_key_parse(value, key))
        return error_set(
            error, "%s: expected a job's ID as squeue shows it, such as 4711, 4711_3 or 4711+1",
            name);
    return 0;
}

int jobs_request_take(struct jobs_request *request, const char *name, const char *value,
                      uint64_t now_ms, struct error *error)
{
    if (strcmp(name, "since") == 0 || strcmp(name, "until") == 0)
        return event_request_take(&request->times, name, value, now_ms, error);
    if (strcmp(name, "id") == 0)
        return job_id_take(name, value, &request->id, error);
    if (strcmp(name, "search") == 0) {
        if (strlen(value) > LONGEST_JOB_SEARCH)
            return error_set(error, "search: longer than the limit of %d bytes",
                             LONGEST_JOB_SEARCH);
        request->search = value;
    } else if (strcmp(name, "limit") == 0) {
        if (!parse_u64(value, &request->limit) || !request->limit ||
            request->limit > MOST_JOBS_LISTED)
            return error_set(error, "limit: expected a number from 1 to %d", MOST_JOBS_LISTED);
    } else {
        return error_set(error, "expected search, id, since, until or limit");
    }
    return 0;
}

json_t *job_json(const struct job *job, bool shows_users)
{
    return json_pack("{sI ss* so* so* so so so* so*}", "id", (json_int_t)job->id, "task",
                     job->in_array.is_task ? job_key_text(job->in_array).text : NULL, "name",
                     shows_users && *job->name ? json_of_printable(job->name) : NULL, "user",
                     shows_users && *job->user ? json_of_printable(job->user) : NULL, "hosts",
                     json_of_printable(job->hosts), "start", json_of_time(job->start_ms), "end",
                     job->end_ms ? json_of_time(job->end_ms) : NULL, "end_estimated",
                     job->is_end_estimated ? json_true() : NULL);
}

struct short_text job_json_name(json_t *job)
{
    struct job_key key;

    return job_key_parse(json_text(job, "task"), &key) ? job_key_text(key)
                                                       : text_of_number(count_in(job, "id"));
}

struct listing {
    const char *search;
    uint64_t limit;
    bool shows_users;
    bool has_more;
    json_t *jobs;
    struct job_key key; /* zeroed unless the search is an ID */
};

/* An array's ID stands for all of its tasks. */
static bool has_key(const struct job *job, struct job_key key)
{
    if (job->in_array.is_task && job->in_array.id == key.id)
        return !key.is_task || key.task == job->in_array.task;
    return !key.is_task && job->id == key.id;
}

static bool is_found(const struct listing *listing, const struct job *job)
{
    return !listing->search || has_key(job, listing->key) ||
           (listing->shows_users &&
            (strcasestr(job->name, listing->search) || strcasestr(job->user, listing->search)));
}

static bool add_job(void *context, const struct job *job)
{
    struct listing *listing = context;

    if (!is_found(listing, job))
        return true;
    listing->has_more = json_array_size(listing->jobs) == listing->limit;
    if (!listing->has_more)
        json_array_append_new(listing->jobs, job_json(job, listing->shows_users));
    return !listing->has_more;
}

int jobs_list(struct database *database, const struct jobs_request *request, bool shows_users,
              json_t **list, struct error *error)
{
    const struct event_query *times = &request->times.query;
    struct job_query query = {query_job_id(database, request->id), times->since_ms,
                              times->until_ms};
    struct listing listing = {request->search, request->limit ? request->limit : USUAL_JOBS_LISTED,
                              shows_users, .jobs = json_array()};

    if (request->search && !job_key_parse(request->search, &listing.key))
        listing.key = (struct job_key){0};
    /* No job has that ID, which stands for a task that is not known. */
    if (request->id.id && !query.id)
        query.id = INT64_MAX;
    /* Only a job that runs has no end before that. */
    if (!query.id && !query.since_ms && !query.until_ms && !request->search)
        query.since_ms = UINT64_MAX;

    int err = query_jobs(database, &query, (struct job_visitor){add_job, &listing}, error);
    if (!err)
        *list = json_pack("{sO sb}", "jobs", listing.jobs, "more", listing.has_more);
    json_decref(listing.jobs);
    return err;
}
