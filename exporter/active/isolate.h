/* Runs work in a child process, because a thread that hangs in a driver cannot be ended. */
#pragma once

#include "collectors/base/macros.h"

#include <stddef.h>

struct isolated_work {
    void (*run)(const void *order, void *result);
    const void *order;
    void *result; /* plain data of at most PIPE_BUF bytes, which is copied back */
    size_t result_size;
    uint64_t limit_ms;

    /* Optional: called in this process a few times a second. */
    void (*tick)(void *context, uint64_t elapsed_ms);
    void *context;
};

/* Returns 0; -ETIME if the child was killed at the limit; -ECHILD if it died without a result; or
 * another -errno if it could not start. The kernel frees whatever the work leaves open. */
MUST_CHECK int isolate(const struct isolated_work *work);
