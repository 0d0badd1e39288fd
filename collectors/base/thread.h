/* Threads as the daemon uses them: named, small, deaf to signals, timed by the monotonic clock. */
#pragma once

#include "collectors/base/macros.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Returns 0 or -errno. */
MUST_CHECK int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg);

/* Joins the thread, or detaches it and returns false if it has not ended in time. */
bool thread_join_within(pthread_t thread, uint64_t timeout_ms);

/* Blocks every signal, for threads started by a library; pthread_sigmask() undoes it. */
void thread_block_signals(sigset_t *previous);

void thread_cond_init(pthread_cond_t *cond);

/* The deadline is on clock_now_ns(). Like any wait, it may end early. */
void thread_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, uint64_t deadline_ns);
