/* Inside the runner: one collector, with a task for each of its parts.
 * Every function is called with the shared lock held. */
#pragma once

#include "collectors/registry/registry.h"
#include "collectors/runner/collector.h"

#include <pthread.h>

struct source;

/* What all sources of a runner share. */
struct workplace {
    pthread_mutex_t lock;
    pthread_cond_t all_done; /* signalled when `awaited` falls to 0 */
    unsigned awaited;        /* tasks that scrapes wait for */
    struct pool *pool;
    struct registry *registry;
    struct collector_context *context;
    uint64_t timeout_ms;
    uint64_t discard_after_ms; /* a reading that took longer is too old to publish */
};

struct source *source_new(struct workplace *workplace, const struct collector *collector,
                          unsigned id);

/* Only once no worker is left. */
void source_free(struct source *source);

/* Queues a reading of each of the `parts`, and retires the tasks of those that have gone. */
void source_start_run(struct source *source, const struct names *parts, uint64_t now_ns);

/* Retires all tasks and withdraws all that was published. */
void source_disable(struct source *source);

/* When the last run started; 0 before the first. */
uint64_t source_run_time_ns(const struct source *source);
uint64_t source_published_run_time_ns(const struct source *source);

/* Whether a reading that is worth waiting for would replace data from before `since_ns`. */
bool source_is_behind(const struct source *source, uint64_t since_ns);

/* Gives up on such readings, and withdraws their parts' data. */
void source_give_up(struct source *source, uint64_t since_ns, uint64_t now_ns);

/* Publishes the collector's health, after a wait has ended. */
void source_publish_status(struct source *source);

bool source_has_run(const struct source *source);
