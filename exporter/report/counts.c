/* Adds flaps, errors and congestion to the cables' accounts. */
#include "exporter/report/ledger.h"

#include <math.h>

void ledger_count_flaps(struct ledger *ledger, struct account *account, uint64_t time_ms,
                        uint64_t flaps)
{
    if (time_ms < ledger->period->span.since_ms || time_ms >= ledger->period->span.until_ms)
        return;
    account->flaps += flaps;
    account->last_flap_ms = MAX(account->last_flap_ms, time_ms);
    period_interval_at(ledger->period, time_ms)->flaps += flaps;
}

/* An episode that reaches beyond the period counts in proportion. */
static double share_in_period(const struct period *period, const struct scanned *event)
{
    const struct span episode = {event->time_ms, event->end_ms};

    return event->end_ms > event->time_ms
               ? (double)span_ms(span_shared(episode, period->span)) / (double)span_ms(episode)
               : 1;
}

/* A jam has a list of figures for each of its places, which starts with the seconds and the peak.
 * Returns where the search for the next list starts, or NULL if there was none. */
static const char *take_stall(struct account *account, const char *stalls, double share)
{
    char *rest;

    if (!(stalls = strchr(stalls + 1, '[')))
        return NULL;
    account->stalled_seconds += share * fmax(strtod(stalls + 1, &rest), 0);
    if (*rest == ',')
        account->stalled_peak = fmax(account->stalled_peak, strtod(rest + 1, NULL));
    return stalls;
}

void ledger_take_counts(struct ledger *ledger, const struct scanned *event)
{
    double share = share_in_period(ledger->period, event);
    const char *details = event->details;
    const char *cursor = event->places;
    const char *stalls = detail_find(details, "\"stalls\"");
    struct spots place;

    while (share > 0 && scan_next_place(ledger->scan, &cursor, &place)) {
        struct account *account = ledger_connect(ledger, place.ends, event);

        if (event->kind == EVENT_LINK_FLAP) {
            ledger_count_flaps(ledger, account, event->time_ms, MAX(place.count, 1));
        } else if (event->kind == EVENT_ERRORS) {
            account->errors += share * (detail_number(details, "\"symbol_errors\"") +
                                        detail_number(details, "\"bad_packets\"") +
                                        detail_number(details, "\"link_faults\""));
        } else if (stalls && *stalls) {
            stalls = take_stall(account, stalls, share);
        } else {
            account->discards += share * detail_number(details, "\"discards\"");
            account->stalled_seconds += share * detail_number(details, "\"stalled_seconds\"");
            account->stalled_peak = fmax(account->stalled_peak, detail_number(details, "\"peak\""));
        }
    }
}
