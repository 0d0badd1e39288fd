/* The model's parts that come from the cables' accounts. */
#include "alerts/alert.h"
#include "exporter/report/figures.h"
#include "exporter/report/ledger.h"

#include <math.h>

enum { MOST_RANKED = 10 };

struct ranking {
    double (*score)(const struct account *account); /* 0 for a cable that is not listed */
    json_t *(*describe)(const struct ledger *ledger, const struct account *account);
};

/* Of two cables with one score, the one that the journal names first leads. */
static json_t *rank(const struct ledger *ledger, struct ranking ranking, size_t *scoring)
{
    const struct account *top[MOST_RANKED + 1];
    json_t *list = json_array();
    size_t count = 0;

    *scoring = 0;
    for (size_t i = 0; i < ledger->count; i++) {
        double score = ranking.score(ledger->accounts[i]);
        size_t at = count;

        if (!(score > 0))
            continue;
        for (; at && ranking.score(top[at - 1]) < score; at--)
            top[at] = top[at - 1];
        top[at] = ledger->accounts[i];
        count = MIN(count + 1, MOST_RANKED);
        ++*scoring;
    }
    for (size_t i = 0; i < count; i++) {
        json_t *item = spots_json(top[i]->ends);
        json_t *fields = ranking.describe(ledger, top[i]);

        json_object_update(item, fields);
        json_decref(fields);
        json_array_append_new(list, item);
    }
    return list;
}

static json_t *availability_json(uint64_t down_ms, uint64_t cable_ms)
{
    return json_of_figure(cable_ms ? 1 - fmin((double)down_ms / (double)cable_ms, 1) : NAN);
}

json_t *ledger_availability_json(struct ledger *ledger)
{
    struct period *period = ledger->period;
    struct interval all = {0};
    json_t *intervals = json_array();
    size_t cables = 0;

    for (size_t i = 0; i < ledger->count; i++)
        cables += ledger->accounts[i]->life.since_ms < period->span.until_ms &&
                  ledger->accounts[i]->life.until_ms >= period->span.until_ms;
    for (struct interval *at = period->intervals; at < period->intervals + period->interval_count;
         at++) {
        for (size_t i = 0; i < ledger->count; i++)
            at->cable_ms +=
                period_watched_ms(period, span_shared(ledger->accounts[i]->life, at->span));
        all.cable_ms += at->cable_ms;
        all.down_ms += at->down_ms;
        json_array_append_new(
            intervals, json_pack("{so so so so so so}", "since", json_of_time(at->span.since_ms),
                                 "until", json_of_time(at->span.until_ms), "watched_seconds",
                                 json_of_seconds(period_watched_ms(period, at->span)), "ratio",
                                 availability_json(at->down_ms, at->cable_ms), "down_seconds",
                                 json_of_seconds(at->down_ms), "flaps", json_of_count(at->flaps)));
    }
    return json_pack("{so so so so so so}", "ratio", availability_json(all.down_ms, all.cable_ms),
                     "cables", json_of_count(cables), "watched_seconds",
                     json_of_seconds(period_watched_ms(period, period->span)), "cable_seconds",
                     json_of_seconds(all.cable_ms), "down_seconds", json_of_seconds(all.down_ms),
                     "intervals", intervals);
}

/* Logarithms keep ten hosts that are switched off from hiding every flapping cable. */
static double points_of(const struct account *account)
{
    return (double)account->flaps + log10(1 + (double)account->own_down_ms / SECOND_MS) +
           log10(1 + account->errors) + account->light_lost_db + account->raw_ratio_decades;
}

static json_t *describe_worst(const struct ledger *ledger, const struct account *account)
{
    return json_pack(
        "{so so so so so so sb so}", "points", json_of_figure(points_of(account)), "flaps",
        json_of_count(account->flaps), "down_seconds", json_of_seconds(account->own_down_ms),
        "errors", json_of_count(count_of_figure(account->errors)), "light_lost_db",
        json_of_figure(account->light_lost_db), "raw_ratio_decades",
        json_of_figure(account->raw_ratio_decades), "removed", account->life.until_ms != UINT64_MAX,
        "modules", ledger_modules_json(ledger, account));
}

json_t *ledger_worst_json(const struct ledger *ledger)
{
    size_t count;
    json_t *cables = rank(ledger, (struct ranking){points_of, describe_worst}, &count);

    return json_pack("{so so}", "count", json_of_count(count), "cables", cables);
}

static double flaps_of(const struct account *account)
{
    return (double)account->flaps;
}

static json_t *describe_flaps(const struct ledger *ledger, const struct account *account)
{
    (void)ledger;
    return json_pack("{so so}", "flaps", json_of_count(account->flaps), "last",
                     json_of_time(account->last_flap_ms));
}

json_t *ledger_flaps_json(const struct ledger *ledger)
{
    uint64_t total = 0;
    size_t count;
    json_t *cables = rank(ledger, (struct ranking){flaps_of, describe_flaps}, &count);

    for (size_t i = 0; i < ledger->count; i++)
        total += ledger->accounts[i]->flaps;
    return json_pack("{so so so}", "total", json_of_count(total), "count", json_of_count(count),
                     "cables", cables);
}

/* Every link with a known share comes before those that only discarded packets. */
static double congestion_of(const struct account *account)
{
    return account->stalled_seconds > 0 ? 1 + account->stalled_seconds
                                        : account->discards / (1 + account->discards);
}

static json_t *describe_congestion(const struct ledger *ledger, const struct account *account)
{
    double watched = (double)period_watched_ms(ledger->period, account->life) / SECOND_MS;
    bool has_share = account->stalled_seconds > 0 && watched > 0;

    return json_pack("{so so so}", "mean_ratio",
                     json_of_figure(has_share ? fmin(account->stalled_seconds / watched, 1) : NAN),
                     "peak_ratio",
                     json_of_figure(account->stalled_peak > 0 ? account->stalled_peak : NAN),
                     "discards", json_of_count(count_of_figure(account->discards)));
}

json_t *ledger_congestion_json(const struct ledger *ledger)
{
    size_t count;
    json_t *cables = rank(ledger, (struct ranking){congestion_of, describe_congestion}, &count);

    return json_pack("{so so}", "count", json_of_count(count), "cables", cables);
}
