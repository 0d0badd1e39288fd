/* What the history is made of. history.c compares readings, and windows.c keeps what has moved. */
#pragma once

#include "alerts/history.h"

struct movement {
    enum tally tally;
    uint64_t at_ms;
    uint64_t leeway_ms; /* it may have happened up to that much later */
    uint64_t count;
};

struct record {
    uint64_t unsteady_until_run; /* of the collector */
    uint64_t dropped_ms; /* when the link went down, while that may yet prove to be a drop */
    uint64_t repaired_wall_ms;
    uint32_t last_rises[LINK_TALLIES];
    struct movement *movements;
    size_t count;
    size_t capacity;
};

struct ledger {
    struct counter_table own;
    struct counter_table ethernet;
    uint64_t opened_ms;
    uint64_t sweep; /* of the fabric's ledger; else 0 */

    /* When all counters were last read, as of this ledger and as of the one before. */
    uint64_t counted_ms;
    uint64_t last_counted_ms;

    struct record **records; /* by row; NULL until one has moved */
};

enum { LEDGERS = 3 };

struct history {
    struct ledger ledgers[LEDGERS];
};

/* Of a place for which history_follows(). */
struct ledger *ledger_of(const struct place *at);

/* Makes the record if it is NULL. */
struct record *record_ensure(struct record **record);
void record_free(struct record *record);

/* Counts a rise at the view's time. */
void record_note(struct record **record, const struct place *at, enum tally tally, uint64_t count);

/* Drops what has left its window, at that run of the collector. Once nothing is left of the record,
 * frees it and returns NULL. */
struct record *record_expire(struct record *record, const struct place *at, uint64_t run);
