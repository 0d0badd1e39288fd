/* A line on standard error that shows long work moving. Only on a terminal. */
#pragma once

#include "collectors/base/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress {
    uint64_t next_ms;
    bool shown;
};

struct progress progress_begin(void);
void progress_say(struct progress *progress, const char *format, ...) PRINTF_LIKE(2, 3);

/* For a sweep. */
void progress_show(void *progress, size_t nodes, size_t replies);

void progress_end(const struct progress *progress);
