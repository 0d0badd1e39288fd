/* Divides a period into local hours or days, one for each column of a plot. */
#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "exporter/report/period.h"

enum { MOST_INTERVALS = 48 };

static uint64_t next_boundary(uint64_t time_ms, uint64_t length_ms)
{
    time_t seconds = (time_t)(time_ms / SECOND_MS);
    struct tm parts;

    if (!localtime_r(&seconds, &parts))
        return UINT64_MAX;
    if (length_ms <= MOST_INTERVALS * HOUR_MS)
        return (uint64_t)(seconds - parts.tm_min * 60 - parts.tm_sec) * SECOND_MS + HOUR_MS;
    parts.tm_mday += (int)(length_ms / DAY_MS / MOST_INTERVALS) + 1;
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    parts.tm_isdst = -1;

    /* Where the clocks skip midnight, mktime() may answer with the hour before. */
    uint64_t midnight_ms = (uint64_t)MAX(mktime(&parts), 0) * SECOND_MS;
    return midnight_ms > time_ms ? midnight_ms : time_ms + DAY_MS;
}

void period_divide(struct period *period)
{
    uint64_t since_ms = period->span.since_ms;
    size_t capacity = 0;

    do {
        uint64_t boundary_ms = next_boundary(since_ms, span_ms(period->span));
        const struct span span = {since_ms, MIN(boundary_ms, period->span.until_ms)};

        period->intervals = mem_grow(period->intervals, &capacity, period->interval_count + 1,
                                     sizeof(struct interval));
        period->intervals[period->interval_count++] = (struct interval){.span = span};
        since_ms = span.until_ms;
    } while (since_ms < period->span.until_ms);
}

struct interval *period_interval_at(const struct period *period, uint64_t time_ms)
{
    struct interval *interval = period->intervals + period->interval_count - 1;

    while (interval > period->intervals && time_ms < interval->span.since_ms)
        interval--;
    return interval;
}
