#include "collectors/state/errand.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"

struct errand {
    const char *name;
    void (*run)(void *job);
    void (*free_job)(void *job);
    void *job;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_running;
    bool is_freed;
};

struct errand *errand_new(const char *name, void (*run)(void *job), void (*free_job)(void *job),
                          void *job)
{
    struct errand *errand = mem_alloc(1, sizeof(*errand));

    errand->name = name;
    errand->run = run;
    errand->free_job = free_job;
    errand->job = job;
    pthread_mutex_init(&errand->lock, NULL);
    thread_cond_init(&errand->changed);
    return errand;
}

static void destroy(struct errand *errand)
{
    errand->free_job(errand->job);
    pthread_cond_destroy(&errand->changed);
    pthread_mutex_destroy(&errand->lock);
    free(errand);
}

static void *serve(void *argument)
{
    struct errand *errand = argument;

    pthread_mutex_lock(&errand->lock);
    while (errand->is_running || !errand->is_freed) {
        if (!errand->is_running) {
            pthread_cond_wait(&errand->changed, &errand->lock);
            continue;
        }
        pthread_mutex_unlock(&errand->lock);
        errand->run(errand->job);
        pthread_mutex_lock(&errand->lock);
        errand->is_running = false;
        pthread_cond_signal(&errand->changed);
    }
    pthread_mutex_unlock(&errand->lock);
    destroy(errand);
    return NULL;
}

void errand_free(struct errand *errand)
{
    if (!errand)
        return;
    if (!errand->has_thread) {
        destroy(errand);
        return;
    }

    pthread_t thread = errand->thread;
    pthread_mutex_lock(&errand->lock);
    bool is_running = errand->is_running;
    errand->is_freed = true;
    pthread_cond_signal(&errand->changed);
    pthread_mutex_unlock(&errand->lock);
    if (is_running)
        pthread_detach(thread);
    else
        pthread_join(thread, NULL);
}

void errand_start(struct errand *errand)
{
    if (!errand->has_thread)
        errand->has_thread = thread_start(&errand->thread, errand->name, serve, errand) == 0;
    /* At the limit on threads, the risk of a wait is better than losing the state. */
    if (!errand->has_thread) {
        errand->run(errand->job);
        return;
    }
    pthread_mutex_lock(&errand->lock);
    errand->is_running = true;
    pthread_mutex_unlock(&errand->lock);
    pthread_cond_signal(&errand->changed);
}

bool errand_wait(struct errand *errand, uint64_t deadline_ms)
{
    pthread_mutex_lock(&errand->lock);
    while (errand->is_running && clock_now_ms() < deadline_ms)
        thread_cond_wait_until(&errand->changed, &errand->lock, deadline_ms * NS_PER_MS);

    bool has_ended = !errand->is_running;
    pthread_mutex_unlock(&errand->lock);
    return has_ended;
}
