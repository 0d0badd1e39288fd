#include "exporter/report/period.h"

#include "alerts/alert.h"
#include "alerts/journal/event.h"
#include "collectors/base/mem.h"
#include "exporter/report/figures.h"

/* A running agent writes more often than this, even if nothing happens. */
#define LONGEST_SILENCE_MS (35 * MINUTE_MS)

enum {
    LEAST_EVENTS_KEPT = 100, /* by the limit on the journal's size */
    MOST_LAPSES_LISTED = 100,
};

struct lapse {
    struct span span;
    const char *reason;
    uint64_t earlier_ms; /* the sum of the lapses before this one */
};

void period_add_lapse(struct period *period, struct span span, const char *reason)
{
    span = span_shared(span, period->span);
    if (!span_ms(span))
        return;
    period->lapses = mem_grow(period->lapses, &period->lapse_capacity, period->lapse_count + 1,
                              sizeof(struct lapse));
    period->lapses[period->lapse_count++] = (struct lapse){span, reason, 0};
}

static int earlier_first(const void *left, const void *right)
{
    return ORDER_OF(((const struct lapse *)left)->span.since_ms,
                    ((const struct lapse *)right)->span.since_ms);
}

static int longer_first(const void *left, const void *right)
{
    return ORDER_OF(span_ms(((const struct lapse *)right)->span),
                    span_ms(((const struct lapse *)left)->span));
}

/* Lapses overlap after a step of the clock. */
void period_order_lapses(struct period *period)
{
    struct span rest = period->span;
    uint64_t sum_ms = 0;
    size_t kept = 0;

    if (period->lapse_count)
        qsort(period->lapses, period->lapse_count, sizeof(struct lapse), earlier_first);
    for (size_t i = 0; i < period->lapse_count; i++) {
        struct span span = span_shared(period->lapses[i].span, rest);

        if (!span_ms(span))
            continue;
        period->lapses[kept++] = (struct lapse){span, period->lapses[i].reason, sum_ms};
        sum_ms += span_ms(span);
        rest.since_ms = span.until_ms;
    }
    period->lapse_count = kept;
}

/* A quiet journal loses even its `started` to old age, and is complete all the same. */
static uint64_t journal_since(struct database *database, const struct report_request *request)
{
    uint64_t first_ms = sql_run(database, "SELECT time FROM events ORDER BY id LIMIT 1", "");
    uint64_t aged_ms = sql_run(database, "SELECT aged FROM run", "");
    bool has_only_aged =
        sql_run(database,
                "SELECT seq > (SELECT count(*) FROM (SELECT 1 FROM events LIMIT ?1)) AND NOT EXISTS"
                " (SELECT 1 FROM events LIMIT 1 OFFSET ?1 - 1) FROM sqlite_sequence",
                "i", (uint64_t)LEAST_EVENTS_KEPT);

    return MIN(first_ms ? first_ms : UINT64_MAX,
               has_only_aged ? aged_ms - MIN(aged_ms, request->retention_ms) : UINT64_MAX);
}

/* After a step of the clock, times are not in the order of the IDs. The first event after the
 * period is included, so that a period without events still has a place among the IDs. */
static void find_ids(struct database *database, struct period *period)
{
    uint64_t since_ms = period->span.since_ms;
    sqlite3_stmt *row = sql_query(
        database,
        "SELECT min(id), max(id) FROM (SELECT id FROM events WHERE time BETWEEN ?1 AND ?2"
        " UNION ALL SELECT id FROM events INDEXED BY long_events WHERE " IS_LONG_EVENT
        " AND end_time >= ?1 AND time <= ?2"
        " UNION ALL SELECT (SELECT id FROM events WHERE time > ?2 ORDER BY time LIMIT 1))",
        "ii", since_ms - MIN(since_ms, LONGEST_EPISODE_MS), period->span.until_ms);

    period->first_id = UINT64_MAX;
    if (sql_next(database, row) && sql_number(row, 0)) {
        period->first_id = sql_number(row, 0);
        period->last_id = sql_number(row, 1);
    }
}

void period_read(struct database *database, const struct report_request *request,
                 struct period *period)
{
    uint64_t alive_ms =
        request->alive_ms ? request->alive_ms : sql_run(database, "SELECT alive FROM run", "");
    bool is_running = sql_run(database, "SELECT is_running FROM run", "");
    uint64_t until_ms = request->now_ms;

    /* Whether the agent has watched since it last wrote is not known, so the period ends there. */
    if (request->until_ms && request->until_ms < until_ms)
        until_ms = request->until_ms;
    else if (is_running && alive_ms > request->since_ms && alive_ms + LONGEST_SILENCE_MS > until_ms)
        until_ms = MIN(alive_ms + 1, until_ms);

    uint64_t since_ms =
        request->since_ms ? request->since_ms : until_ms - MIN(until_ms, 7 * DAY_MS);
    *period = (struct period){.span = {since_ms, until_ms},
                              .journal_since_ms = journal_since(database, request),
                              .is_present = until_ms >= MIN(alive_ms, request->now_ms)};
    period_add_lapse(period, (struct span){0, period->journal_since_ms}, "before_journal");
    /* The last write vouches for its own millisecond, in which its events lie. */
    period_add_lapse(period, (struct span){alive_ms + is_running, UINT64_MAX},
                     is_running ? "silent" : "stopped");
    find_ids(database, period);
    period_divide(period);
}

void period_fini(struct period *period)
{
    free(period->intervals);
    free(period->lapses);
}

static uint64_t unwatched_before(const struct period *period, uint64_t time_ms)
{
    size_t begun = 0;

    for (size_t most = period->lapse_count; begun < most;) {
        size_t middle = (begun + most) / 2;

        if (period->lapses[middle].span.since_ms < time_ms)
            begun = middle + 1;
        else
            most = middle;
    }
    if (!begun)
        return 0;

    const struct lapse *last = &period->lapses[begun - 1];
    return last->earlier_ms + MIN(time_ms, last->span.until_ms) - last->span.since_ms;
}

uint64_t period_watched_ms(const struct period *period, struct span span)
{
    span = span_shared(span, period->span);
    return span_ms(span) -
           (unwatched_before(period, span.until_ms) - unwatched_before(period, span.since_ms));
}

json_t *period_unwatched_json(const struct period *period)
{
    struct lapse *listed = mem_alloc(period->lapse_count + 1, sizeof(*listed));
    size_t count = MIN(period->lapse_count, MOST_LAPSES_LISTED);
    json_t *spans = json_array();

    for (size_t i = 0; i < period->lapse_count; i++)
        listed[i] = period->lapses[i];
    qsort(listed, period->lapse_count, sizeof(*listed), longer_first);
    qsort(listed, count, sizeof(*listed), earlier_first);
    for (const struct lapse *lapse = listed; lapse < listed + count; lapse++)
        json_array_append_new(
            spans, json_pack("{so so so ss}", "since", json_of_time(lapse->span.since_ms), "until",
                             json_of_time(lapse->span.until_ms), "seconds",
                             json_of_seconds(span_ms(lapse->span)), "reason", lapse->reason));
    free(listed);
    return json_pack("{so so so}", "seconds",
                     json_of_seconds(unwatched_before(period, period->span.until_ms)), "count",
                     json_of_count(period->lapse_count), "spans", spans);
}
