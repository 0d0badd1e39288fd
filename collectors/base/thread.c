#include "collectors/base/thread.h"

#include "collectors/base/clock.h"

#include <unistd.h>

enum { STACK_BYTES = 512 * 1024, JOIN_POLL_US = 100 };

void thread_block_signals(sigset_t *previous)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, previous);
}

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg)
{
    pthread_attr_t attributes;
    sigset_t previous;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    thread_block_signals(&previous);
    int err = pthread_create(thread, &attributes, run, arg);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (!err)
        pthread_setname_np(*thread, name);
    return -err;
}

bool thread_join_within(pthread_t thread, uint64_t timeout_ms)
{
    uint64_t deadline_ms = clock_now_ms() + timeout_ms;

    /* pthread_timedjoin_np() goes by the wall clock, and TSan does not know the monotonic one. */
    while (pthread_tryjoin_np(thread, NULL) != 0) {
        if (clock_now_ms() >= deadline_ms) {
            pthread_detach(thread);
            return false;
        }
        usleep(JOIN_POLL_US);
    }
    return true;
}

void thread_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

void thread_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, uint64_t deadline_ns)
{
    struct timespec deadline = clock_timespec(deadline_ns);

    pthread_cond_timedwait(cond, mutex, &deadline);
}
