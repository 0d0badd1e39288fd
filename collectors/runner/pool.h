/* Workers for jobs that are nearly always quick and now and then block for good.
 *
 * Waking threads costs more than such jobs do, so one worker goes through the whole queue. Whoever
 * waits for the jobs calls pool_add_worker() again when they take long; a job that blocks thereby
 * holds one worker and delays the others by a moment. Any thread may call anything. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct pool;

struct pool_job {
    STAILQ_ENTRY(pool_job) link;
    void (*run)(struct pool_job *job);
};

struct pool *pool_new(void);

/* Queues a job without waking anyone. */
void pool_submit(struct pool *pool, struct pool_job *job);

/* If jobs are queued, sets one more worker on them. */
void pool_add_worker(struct pool *pool);

/* Drops queued jobs, waits for running ones and frees the pool. If one is still blocked after
 * `timeout_ms`, returns false and frees nothing; what that job uses must then be left alone too. */
bool pool_stop(struct pool *pool, uint64_t timeout_ms);
