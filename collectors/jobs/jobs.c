#include "collectors/jobs/jobs.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool job_key_parse(const char *text, struct job_key *key)
{
    uint64_t part = 0;

    *key = (struct job_key){0};
    if (!parse_digits(&text, 10, &key->id) || !key->id || key->id > INT64_MAX)
        return false;
    key->is_task = *text == '_';
    if (key->is_task || *text == '+') {
        text++;
        if (!parse_digits(&text, 10, &part) || MAX(key->id, part) > UINT32_MAX)
            return false;
    }
    key->task = key->is_task ? part : 0;
    return !*text;
}

struct short_text job_key_text(struct job_key key)
{
    struct short_text words = text_of_number(key.id);

    if (key.is_task)
        snprintf(words.text, sizeof(words.text), "%" PRIu32 "_%" PRIu32, (uint32_t)key.id,
                 (uint32_t)key.task);
    return words;
}

struct job job_copy(const struct job *job)
{
    struct job copy = *job;

    copy.user = mem_strdup(job->user);
    copy.name = mem_strdup(job->name);
    copy.hosts = mem_strdup(job->hosts);
    return copy;
}

void job_fini(struct job *job)
{
    free(job->user);
    free(job->name);
    free(job->hosts);
}

const struct jobs *jobs_acquire(const struct jobs *jobs)
{
    if (jobs)
        ((struct jobs *)jobs)->references++;
    return jobs;
}

void jobs_release(const struct jobs *jobs)
{
    if (!jobs || --((struct jobs *)jobs)->references > 0)
        return;
    for (size_t i = 0; i < jobs->count; i++)
        job_fini(&jobs->items[i]);
    for (enum host_absence absence = 0; absence < ABSENCES; absence++)
        free(jobs->absent[absence]);
    free(jobs->items);
    free((void *)jobs);
}

static int compare_with_id(const void *key, const void *item)
{
    uint64_t id = *(const uint64_t *)key;
    const struct job *job = item;

    return (id > job->id) - (id < job->id);
}

const struct job *jobs_find(const struct jobs *jobs, uint64_t id)
{
    return jobs && jobs->count
               ? bsearch(&id, jobs->items, jobs->count, sizeof(struct job), compare_with_id)
               : NULL;
}

const struct job *jobs_find_run(const struct jobs *jobs, uint64_t id, uint64_t start_ms)
{
    const struct job *job = jobs_find(jobs, id);

    return job && job->start_ms == start_ms ? job : NULL;
}

static bool is_same_job(const struct job *one, const struct job *other)
{
    return one->id == other->id && one->start_ms == other->start_ms &&
           one->end_ms == other->end_ms && one->limit_ms == other->limit_ms &&
           strcmp(one->user, other->user) == 0 && strcmp(one->name, other->name) == 0 &&
           strcmp(one->hosts, other->hosts) == 0;
}

bool jobs_are_equal(const struct jobs *one, const struct jobs *other)
{
    bool are_equal = one->count == other->count && one->lacks_items == other->lacks_items;

    for (size_t i = 0; are_equal && i < one->count; i++)
        are_equal = is_same_job(&one->items[i], &other->items[i]);
    for (enum host_absence absence = 0; are_equal && absence < ABSENCES; absence++)
        are_equal = strcmp(one->absent[absence], other->absent[absence]) == 0;
    return are_equal;
}
