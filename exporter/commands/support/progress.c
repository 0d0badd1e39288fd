#include "exporter/commands/support/progress.h"

#include "collectors/base/clock.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { STEP_MS = 200 };

struct progress progress_begin(void)
{
    return (struct progress){isatty(STDERR_FILENO) ? 0 : UINT64_MAX, false};
}

void progress_show(void *progress, size_t nodes, size_t replies)
{
    struct progress *state = progress;
    uint64_t now_ms = clock_now_ms();

    if (now_ms < state->next_ms)
        return;
    *state = (struct progress){now_ms + STEP_MS, true};
    fprintf(stderr, ERASE_LINE "Sweeping the fabric: %zu nodes, %zu replies\r", nodes, replies);
}

void progress_end(const struct progress *progress)
{
    if (progress->shown)
        fputs(ERASE_LINE, stderr);
}
