/* The time that a report covers, the intervals of its plots, and what ibwatch did not watch. */
#pragma once

#include "exporter/report/report.h"

struct span {
    uint64_t since_ms, until_ms;
};

struct interval {
    struct span span;
    uint64_t cable_ms, down_ms; /* watched, and summed over the cables */
    uint64_t flaps;
};

struct period {
    struct span span;
    uint64_t journal_since_ms;  /* the journal has every event from then on */
    uint64_t first_id, last_id; /* no event outside these reaches into the period */
    bool is_present;            /* nothing was written after the period */
    struct interval *intervals;
    size_t interval_count;
    struct lapse *lapses; /* in order, and none overlaps another */
    size_t lapse_count, lapse_capacity;
};

static inline struct span span_shared(struct span one, struct span other)
{
    uint64_t since_ms = MAX(one.since_ms, other.since_ms);

    return (struct span){since_ms, MAX(since_ms, MIN(one.until_ms, other.until_ms))};
}

static inline uint64_t span_ms(struct span span)
{
    return span.until_ms - span.since_ms;
}

/* The result has only the lapses before the journal's first event and after its last write. */
void period_read(struct database *database, const struct report_request *request,
                 struct period *period);
void period_fini(struct period *period);

void period_add_lapse(struct period *period, struct span span, const char *reason);

/* Must follow the last lapse, and come before the next two. */
void period_order_lapses(struct period *period);

/* How much of the span lies in the period and was watched. */
uint64_t period_watched_ms(const struct period *period, struct span span);

json_t *period_unwatched_json(const struct period *period);

/* From intervals.c. */
void period_divide(struct period *period);
struct interval *period_interval_at(const struct period *period, uint64_t time_ms);
