/* Work that may block for ever, done by a thread of its own so that its owner can stop waiting.
 * The thread starts with the first run, and sleeps between runs. For one owner at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct errand;

/* Takes over `job`. From errand_start() until errand_wait() returns true, only `run` may use it.
 * `name` is for the thread, and is not copied. */
struct errand *errand_new(const char *name, void (*run)(void *job), void (*free_job)(void *job),
                          void *job);

/* Never waits: a run that is under way goes on, and frees the job if it ever ends. */
void errand_free(struct errand *errand);

void errand_start(struct errand *errand);

/* Returns whether the run has ended. The deadline is on clock_now_ms(); 0 only asks. */
bool errand_wait(struct errand *errand, uint64_t deadline_ms);
