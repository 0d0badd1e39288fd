#include "collectors/runner/pool.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"

#include <string.h>

enum { MAX_WORKERS = 256 };

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t work;
    STAILQ_HEAD(, pool_job) queue;
    pthread_t workers[MAX_WORKERS];
    unsigned worker_count;
    unsigned idle_count;
    bool stopping;
    bool start_failure_logged;
};

struct pool *pool_new(void)
{
    struct pool *pool = mem_alloc(1, sizeof(*pool));

    pthread_mutex_init(&pool->lock, NULL);
    thread_cond_init(&pool->work);
    STAILQ_INIT(&pool->queue);
    return pool;
}

static void *work(void *argument)
{
    struct pool *pool = argument;

    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        struct pool_job *job = STAILQ_FIRST(&pool->queue);

        if (job) {
            STAILQ_REMOVE_HEAD(&pool->queue, link);
            pthread_mutex_unlock(&pool->lock);
            job->run(job);
            pthread_mutex_lock(&pool->lock);
        } else {
            pool->idle_count++;
            pthread_cond_wait(&pool->work, &pool->lock);
            pool->idle_count--;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void pool_submit(struct pool *pool, struct pool_job *job)
{
    pthread_mutex_lock(&pool->lock);
    STAILQ_INSERT_TAIL(&pool->queue, job, link);
    pthread_mutex_unlock(&pool->lock);
}

static void start_worker(struct pool *pool)
{
    int err = thread_start(&pool->workers[pool->worker_count], "ibwatch-read", work, pool);

    if (!err)
        pool->worker_count++;
    else if (!pool->start_failure_logged)
        log_error("cannot start a worker thread: %s", strerror(-err));
    pool->start_failure_logged = err != 0;
}

void pool_add_worker(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    if (!STAILQ_EMPTY(&pool->queue) && !pool->stopping) {
        if (pool->idle_count > 0)
            pthread_cond_signal(&pool->work);
        else if (pool->worker_count < MAX_WORKERS)
            start_worker(pool);
    }
    pthread_mutex_unlock(&pool->lock);
}

bool pool_stop(struct pool *pool, uint64_t timeout_ms)
{
    uint64_t deadline_ms = clock_now_ms() + timeout_ms;
    bool all_ended = true;

    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);

    for (unsigned i = 0; i < pool->worker_count; i++) {
        uint64_t now_ms = clock_now_ms();

        if (!thread_join_within(pool->workers[i], deadline_ms - MIN(now_ms, deadline_ms)))
            all_ended = false;
    }
    if (all_ended) {
        pthread_cond_destroy(&pool->work);
        pthread_mutex_destroy(&pool->lock);
        free(pool);
    }
    return all_ended;
}
