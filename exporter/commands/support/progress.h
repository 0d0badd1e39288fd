/* A line on standard error that shows a long sweep moving. Only on a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress {
    uint64_t next_ms;
    bool shown;
};

struct progress progress_begin(void);
void progress_show(void *progress, size_t nodes, size_t replies);
void progress_end(const struct progress *progress);
