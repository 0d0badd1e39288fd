#include "exporter/commands/support/progress.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { STEP_MS = 200 };

struct progress progress_begin(void)
{
    return (struct progress){isatty(STDERR_FILENO) ? 0 : UINT64_MAX, false};
}

void progress_say(struct progress *progress, const char *format, ...)
{
    uint64_t now_ms = clock_now_ms();
    va_list arguments;

    if (now_ms < progress->next_ms)
        return;
    *progress = (struct progress){now_ms + STEP_MS, true};
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    fprintf(stderr, ERASE_LINE "%s\r", text);
    free(text);
}

void progress_show(void *progress, size_t nodes, size_t replies)
{
    progress_say(progress, "Sweeping the fabric: %zu nodes, %zu replies", nodes, replies);
}

void progress_end(const struct progress *progress)
{
    if (progress->shown)
        fputs(ERASE_LINE, stderr);
}
