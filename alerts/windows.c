/* The windows of each link: what has moved in them, and what is excused or restored. */
#include "alerts/ledger.h"
#include "alerts/policy.h"
#include "collectors/base/mem.h"
#include "collectors/schema/operations.h"
#include "collectors/schema/port.h"

/* Movements within this part of a window are kept as one, which leaves the window with the last. */
enum { SLICES = 20 };

void record_free(struct record *record)
{
    if (!record)
        return;
    free(record->movements);
    free(record);
}

static uint64_t kept_for_ms(const struct place *at, enum tally tally)
{
    enum limit window = all_tallies[tally].window;

    return MAX(limit_at(at, window),
               window == LIMIT_FLAP_WINDOW ? limit_at(at, LIMIT_STABLE_PERIOD) : 1);
}

uint64_t history_longest_window_ms(const struct view *view)
{
    uint64_t longest_ms = 0;

    for (enum tally tally = 0; tally < TALLY_COUNT; tally++)
        longest_ms = MAX(longest_ms, view->policy->limits[all_tallies[tally].window]);
    return longest_ms;
}

struct record *record_ensure(struct record **record)
{
    if (!*record)
        *record = mem_alloc(1, sizeof(**record));
    return *record;
}

static struct movement *add_movement(struct record *record, const struct place *at,
                                     enum tally tally, uint64_t now_ms, uint64_t count)
{
    uint64_t slice_ms = kept_for_ms(at, tally) / SLICES + 1;
    size_t i = 0;

    while (i < record->count && (record->movements[i].tally != tally ||
                                 record->movements[i].at_ms / slice_ms != now_ms / slice_ms))
        i++;
    if (i == record->count) {
        record->movements = mem_grow(record->movements, &record->capacity, ++record->count,
                                     sizeof(struct movement));
        record->movements[i] = (struct movement){.tally = tally};
    }
    record->movements[i].at_ms = now_ms;
    record->movements[i].leeway_ms = 0;
    record->movements[i].count += MIN(count, UINT32_MAX);
    return &record->movements[i];
}

void record_note(struct record **record, const struct place *at, enum tally tally, uint64_t count)
{
    if (count == 0)
        return;
    add_movement(record_ensure(record), at, tally, at->view->now_ms, count);
    if (tally < LINK_TALLIES)
        (*record)->last_rises[tally] = (uint32_t)MIN(count, UINT32_MAX);
}

struct record *record_expire(struct record *record, const struct place *at, uint64_t run)
{
    size_t kept = 0;

    if (!record)
        return NULL;
    for (size_t i = 0; i < record->count; i++)
        if (at->view->now_ms - record->movements[i].at_ms <
            kept_for_ms(at, record->movements[i].tally))
            record->movements[kept++] = record->movements[i];
    record->count = kept;
    /* A collector that was turned off and on again may count from the start. */
    record->unsteady_until_run = MIN(record->unsteady_until_run, run + 2);
    if (record->repaired_wall_ms + history_longest_window_ms(at->view) <= at->view->wall_ms)
        record->repaired_wall_ms = 0;
    if (kept || run < record->unsteady_until_run || record->dropped_ms || record->repaired_wall_ms)
        return record;
    record_free(record);
    return NULL;
}

struct ledger *ledger_of(const struct place *at)
{
    struct ledger *ledger = at->view->history->ledgers;

    while (ledger->own.table != at->table)
        ledger++;
    return ledger;
}

static const struct record *record_of(const struct place *at)
{
    const struct ledger *ledger = ledger_of(at);

    return ledger->records ? ledger->records[at->row] : NULL;
}

const struct counter_reading *history_reading(const struct place *at)
{
    return ledger_of(at)->own.readings[at->row];
}

uint64_t history_last_rise(const struct place *at, enum tally tally)
{
    return record_of(at) ? record_of(at)->last_rises[tally] : 0;
}

void history_visit(const struct place *at,
                   void (*visit)(void *context, enum tally tally, uint64_t age_ms, uint64_t count),
                   void *context)
{
    const struct record *record = record_of(at);

    for (size_t i = 0; record && i < record->count; i++)
        visit(context, record->movements[i].tally, at->view->now_ms - record->movements[i].at_ms,
              record->movements[i].count);
}

void history_forget(const struct place *at)
{
    if (record_of(at))
        ledger_of(at)->records[at->row]->count = 0;
}

static struct record *record_for(const struct place *at)
{
    struct ledger *ledger = ledger_of(at);

    if (!ledger->records)
        ledger->records = mem_alloc(table_row_count(at->table), sizeof(void *));
    return record_ensure(&ledger->records[at->row]);
}

bool history_follows(const struct place *at)
{
    for (size_t i = 0; i < LEDGERS; i++)
        if (at->view->history->ledgers[i].own.table == at->table)
            return true;
    return false;
}

bool history_has_any(const struct place *at)
{
    return record_of(at) != NULL;
}

void history_excuse(const struct place *at, enum tally tally, uint64_t from_ms, uint64_t until_ms)
{
    const struct view *view = at->view;
    const struct ledger *ledger = ledger_of(at);
    struct record *record = record_for(at);
    uint64_t oldest_age_ms = view->wall_ms - from_ms;
    uint64_t least_age_ms = view->wall_ms - until_ms;
    size_t kept = 0;

    if (ledger->last_counted_ms && view->now_ms - ledger->last_counted_ms > least_age_ms)
        least_age_ms = MIN(least_age_ms, view->now_ms - ledger->opened_ms);
    for (size_t i = 0; i < record->count; i++) {
        const struct movement *movement = &record->movements[i];
        uint64_t age_ms = view->now_ms - movement->at_ms;

        if (movement->tally != tally || age_ms < least_age_ms ||
            age_ms - movement->leeway_ms > oldest_age_ms)
            record->movements[kept++] = *movement;
    }
    record->count = kept;
    if (tally == TALLY_DROPS && view->now_ms - record->dropped_ms >= least_age_ms)
        record->dropped_ms = 0;
}

void history_repair(const struct place *at, uint64_t wall_ms)
{
    for (enum tally tally = 0; tally < LINK_TALLIES; tally++)
        history_excuse(at, tally, 0, wall_ms);
    record_for(at)->repaired_wall_ms = MAX(history_repaired_ms(at), wall_ms);
}

uint64_t history_repaired_ms(const struct place *at)
{
    return record_of(at) ? record_of(at)->repaired_wall_ms : 0;
}

void history_describe(const struct view *view, struct snapshot *out)
{
    for (size_t i = 0; i < LEDGERS; i++) {
        const struct ledger *ledger = &view->history->ledgers[i];
        const struct table *table = ledger->own.table;

        for (size_t row = 0; ledger->records && row < table_row_count(table); row++)
            if (ledger->records[row] && ledger->records[row]->repaired_wall_ms)
                row_set(snapshot_add_row(
                            out, is_of_fabric(table) ? &end_repair_schema : &port_repair_schema,
                            KEY(table_label(table, row, 0), table_label(table, row, 1),
                                table_label(table, row, 2))),
                        0, ledger->records[row]->repaired_wall_ms);
    }
}

/* After a reboot the time may lie before the monotonic clock's start, and wraps, as ages do. */
void history_restore(const struct place *at, enum tally tally, uint64_t age_ms, bool may_be_later,
                     uint64_t count)
{
    if (count && age_ms < kept_for_ms(at, tally))
        add_movement(record_for(at), at, tally, at->view->now_ms - age_ms, count)->leeway_ms =
            may_be_later ? age_ms : 0;
}

uint64_t history_count_within(const struct place *at, enum tally tally, uint64_t window_ms)
{
    const struct record *record = record_of(at);
    uint64_t count = 0;

    for (size_t i = 0; record && i < record->count; i++)
        if (record->movements[i].tally == tally &&
            at->view->now_ms - record->movements[i].at_ms < window_ms)
            count += record->movements[i].count;
    return count;
}

uint64_t history_count(const struct place *at, enum tally tally)
{
    return history_count_within(at, tally, limit_at(at, all_tallies[tally].window));
}
