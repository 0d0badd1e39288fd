/* The jobs that use a place, and their words in the annotation `jobs`:
 * "4711 (alice, train), 4712 (bob, md) and 120 more; possibly 4800 (carol, cfd)". */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/jobs/jobs.h"

enum { MOST_JOBS_NAMED = 5 };

/* By ID. Zeroed is empty. */
struct job_list {
    struct listed_job {
        uint64_t id;
        bool is_certain;
    } * items;
    size_t count;
    size_t capacity;
};

void job_list_fini(struct job_list *list);

/* Ignores an ID that is not above the last. */
void job_list_add(struct job_list *list, struct listed_job job);

/* Appends the words for those jobs of either list that are running. */
void job_lists_write(const struct job_list *one, const struct job_list *other,
                     const struct jobs *jobs, struct buf *out);

/* Adds the jobs that such words name. */
void job_list_read(struct job_list *list, const char *words);

/* The words without users and names, as they are stored: jobs.users may be off by the time that
 * they are read. The caller frees them. */
char *job_words_anonymous(const char *words);
