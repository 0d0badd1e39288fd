/* Each cable's account for the period. A cable that is moved or replaced closes its account, and
 * its successor opens another, so that a new cable is not blamed for an old one. */
#pragma once

#include "alerts/journal/known.h"
#include "exporter/report/lookup.h"
#include "exporter/report/scan.h"

enum account_state { STATE_UNTOLD, STATE_UP, STATE_DOWN };

struct account {
    struct spot ends[2];
    char *serials[2]; /* may be NULL */
    struct span life; /* without an end while the account is open */
    enum account_state state;
    uint64_t down_since_ms;
    bool fell_with_switch;
    uint64_t down_ms;
    uint64_t own_down_ms; /* without the outages of its switches */
    uint64_t flaps, last_flap_ms;
    double errors, discards, stalled_seconds, stalled_peak;
    double light_lost_db, raw_ratio_decades; /* how much worse the cable has become */
};

struct ledger {
    const struct scan *scan;
    struct period *period;
    struct account **accounts;
    size_t count, capacity;
    struct lookup by_port; /* the account of the cable that each port holds, or held last */
};

void ledger_fini(struct ledger *ledger);

/* The open account of the cable at a port, or NULL. */
struct account *ledger_at(const struct ledger *ledger, uint64_t id, unsigned port);

/* The open account of the cable between those ends, or NULL. */
struct account *ledger_find(const struct ledger *ledger, const struct spot *ends);

/* Neither port may hold a cable. The account starts when the ports' last cables went. */
struct account *ledger_open(struct ledger *ledger, const struct spot *ends);

/* From outages.c. The events come first, in order, and then the checkpoints. */
void ledger_take_event(struct ledger *ledger, const struct scanned *event);
void ledger_take_present(struct ledger *ledger, const struct knowns *knowns);

/* The open account of that cable. If there is none, the cables in its way are closed. */
struct account *ledger_connect(struct ledger *ledger, const struct spot *ends,
                               const struct scanned *event);

/* From counts.c: takes flaps, errors and congestion. */
void ledger_count_flaps(struct ledger *ledger, struct account *account, uint64_t time_ms,
                        uint64_t flaps);
void ledger_take_counts(struct ledger *ledger, const struct scanned *event);

/* From trends.c. */
MUST_CHECK int ledger_take_trends(struct ledger *ledger, struct error *error);
json_t *ledger_modules_json(const struct ledger *ledger, const struct account *account);

/* From ranking.c. */
json_t *ledger_availability_json(struct ledger *ledger);
json_t *ledger_worst_json(const struct ledger *ledger);
json_t *ledger_flaps_json(const struct ledger *ledger);
json_t *ledger_congestion_json(const struct ledger *ledger);
