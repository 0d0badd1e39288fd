#include "alerts/history.h"

#include "alerts/policy.h"
#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"

/* Movements within this part of a window are kept as one, which leaves the window with the last. */
enum { SLICES = 20 };

/* clang-format off */
const struct tally_kind all_tallies[TALLY_COUNT] = {
    [TALLY_SYMBOL_ERRORS] = {"symbol_errors", LIMIT_SYMBOL_WINDOW, true,
        BIT(PORT_SYMBOL_ERRORS), BIT(ETHERNET_PCS_SYMBOL_ERRORS)},
    [TALLY_BAD_PACKETS] = {"bad_packets", LIMIT_ERROR_WINDOW, true,
        BIT(PORT_RECEIVE_ERRORS) | BIT(PORT_FEC_UNCORRECTABLE_BLOCKS),
        BIT(ETHERNET_CRC_ERRORS) | BIT(ETHERNET_SYMBOL_ERRORS) | BIT(ETHERNET_FEC_UNCORRECTABLE_BLOCKS)},
    [TALLY_LINK_FAULTS] = {"link_faults", LIMIT_ERROR_WINDOW, true,
        BIT(PORT_LINK_ERROR_RECOVERIES) | BIT(PORT_LOCAL_LINK_INTEGRITY_ERRORS) |
        BIT(PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS), 0},
    [TALLY_DISCARDS] = {"discards", LIMIT_ERROR_WINDOW, true,
        BIT(PORT_TRANSMIT_DISCARDS), BIT(ETHERNET_RECEIVE_DISCARDS) | BIT(ETHERNET_TRANSMIT_DISCARDS)},
    [TALLY_DOWNS] = {"downs", LIMIT_FLAP_WINDOW, false, BIT(PORT_LINK_DOWNED), BIT(ETHERNET_LINK_DOWNED)},
    [TALLY_SEEN_DOWN] = {"seen_down", LIMIT_FLAP_WINDOW, false, 0, 0},
    [TALLY_FAILOVERS] = {"failovers", LIMIT_FAILOVER_WINDOW, false, BIT(SUBNET_MASTER_CHANGES), 0},
};
/* clang-format on */

struct movement {
    enum tally tally;
    uint64_t at_ms;
    uint64_t count;
};

/* The last values of counters that an Active link has stopped giving: a bad cable loses queries. */
struct gap {
    uint64_t columns;
    uint64_t values[PORT_ALL_PMA_COUNTERS];
};

struct record {
    struct gap *gap;             /* NULL if there is none */
    uint64_t unsteady_until_run; /* of the collector */
    struct movement *movements;
    size_t count;
    size_t capacity;
};

static const struct subject *const followed[] = {&port_subject, &cable_subject, &subnet_subject};

struct ledger {
    const struct table *table;
    const struct table *ethernet;
    struct record **records; /* by row; NULL until one has moved */
};

struct history {
    struct ledger ledgers[COUNT_OF(followed)];
};

/* One thing, in the last table and in the new. */
struct pair {
    struct place before;
    struct place now;
    const struct table *ethernet_before;
    const struct table *ethernet_now;
    const struct gap *gap;
    uint64_t run;
};

struct history *history_new(void)
{
    return mem_alloc(1, sizeof(struct history));
}

static void free_record(struct record *record)
{
    if (!record)
        return;
    free(record->gap);
    free(record->movements);
    free(record);
}

static void clear_ledger(struct ledger *ledger)
{
    for (size_t row = 0; ledger->records && row < table_row_count(ledger->table); row++)
        free_record(ledger->records[row]);
    free(ledger->records);
    table_release(ledger->table);
    table_release(ledger->ethernet);
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < COUNT_OF(history->ledgers); i++)
        clear_ledger(&history->ledgers[i]);
    free(history);
}

/* A fall is a clear. A rise from the ceiling is a wider counter that has taken over. */
static uint64_t largest_rise(const struct place *before, const struct place *now, uint64_t columns)
{
    uint64_t largest = 0;

    for (; columns; columns &= columns - 1) {
        unsigned column = (unsigned)__builtin_ctzll(columns);
        uint64_t value = value_at(now, column);
        uint64_t old;

        if (value && table_get(before->table, before->row, column, &old) && value > old &&
            !(table_saturated(before->table, before->row) & BIT(column)))
            largest = MAX(largest, value - old);
    }
    return largest;
}

static bool is_of_port(const struct place *interface, const struct place *port)
{
    return interface->row < table_row_count(interface->table) &&
           strcmp(label_at(interface, 0), label_at(port, PORT_LABEL_DEVICE)) == 0 &&
           strcmp(label_at(interface, 1), label_at(port, PORT_LABEL_PORT)) == 0;
}

static struct place first_interface(const struct table *ethernet, const struct place *port)
{
    struct place found = {.view = port->view, .table = ethernet};

    table_find(ethernet, KEY(label_at(port, PORT_LABEL_DEVICE), label_at(port, PORT_LABEL_PORT)), 2,
               &found.row);
    return found;
}

/* The port of a RoCE LAG has an interface for each member. */
static uint64_t largest_ethernet_rise(const struct pair *pair, uint64_t columns)
{
    struct place before = {.view = pair->now.view, .table = pair->ethernet_before};
    uint64_t largest = 0;

    if (!pair->ethernet_now)
        return 0;
    for (struct place now = first_interface(pair->ethernet_now, &pair->now);
         is_of_port(&now, &pair->now); now.row++)
        if (table_find(before.table, KEY(label_at(&now, 0), label_at(&now, 1), label_at(&now, 2)),
                       3, &before.row))
            largest = MAX(largest, largest_rise(&before, &now, columns));
    return largest;
}

static uint64_t rise_of(const struct pair *pair, enum tally tally)
{
    uint64_t own = largest_rise(&pair->before, &pair->now, all_tallies[tally].columns);
    uint64_t ethernet = largest_ethernet_rise(pair, all_tallies[tally].ethernet_columns);

    for (uint64_t left = pair->gap ? pair->gap->columns & all_tallies[tally].columns : 0; left;
         left &= left - 1) {
        unsigned column = (unsigned)__builtin_ctzll(left);
        uint64_t value = value_at(&pair->now, column);

        own = MAX(own, value - MIN(value, pair->gap->values[column]));
    }
    return MAX(own, ethernet);
}

static uint64_t kept_for_ms(const struct place *at, enum tally tally)
{
    enum limit window = all_tallies[tally].window;

    return MAX(limit_at(at, window),
               window == LIMIT_FLAP_WINDOW ? limit_at(at, LIMIT_STABLE_PERIOD) : 1);
}

static struct record *ensure_record(struct record **record)
{
    if (!*record)
        *record = mem_alloc(1, sizeof(**record));
    return *record;
}

static void note(struct record **place, const struct place *at, enum tally tally, uint64_t count)
{
    if (count == 0)
        return;

    struct record *record = ensure_record(place);
    uint64_t slice_ms = kept_for_ms(at, tally) / SLICES + 1;
    uint64_t now_ms = at->view->now_ms;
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
    record->movements[i].count += MIN(count, UINT32_MAX);
}

/* Training can straddle a reading, so the one after a change does not count either. */
static void compare_link(struct record **record, const struct pair *pair)
{
    uint64_t state_before = value_at(&pair->before, PORT_STATE);
    uint64_t state = value_at(&pair->now, PORT_STATE);
    uint64_t downs = rise_of(pair, TALLY_DOWNS);

    /* A switch that restarts has its own alert, and its cables are not to blame. */
    if (!value_at(&pair->before, PORT_SWITCH_LOST) && !value_at(&pair->now, PORT_SWITCH_LOST)) {
        note(record, &pair->now, TALLY_DOWNS, downs);
        note(record, &pair->now, TALLY_SEEN_DOWN, state_before > LINK_DOWN && state == LINK_DOWN);
    }
    if (downs || (state_before != LINK_ACTIVE && state == LINK_ACTIVE))
        ensure_record(record)->unsteady_until_run = pair->run + 2;
    if (state_before != LINK_ACTIVE || state != LINK_ACTIVE ||
        (*record && pair->run < (*record)->unsteady_until_run))
        return;
    for (enum tally tally = 0; tally < LINK_TALLIES; tally++)
        if (all_tallies[tally].needs_steady_link)
            note(record, &pair->now, tally, rise_of(pair, tally));
}

static void follow_gap(struct record **record, const struct pair *pair)
{
    uint64_t present = table_present(pair->now.table, pair->now.row);
    uint64_t lost = table_present(pair->before.table, pair->before.row) & ~present &
                    (BIT(PORT_ALL_PMA_COUNTERS) - 1);
    uint64_t still_lost = pair->gap ? pair->gap->columns & ~present : 0;

    if (!(lost | still_lost) || value_at(&pair->now, PORT_STATE) != LINK_ACTIVE) {
        if (*record) {
            free((*record)->gap);
            (*record)->gap = NULL;
        }
        return;
    }
    if (!ensure_record(record)->gap)
        (*record)->gap = mem_alloc(1, sizeof(struct gap));
    lost &= ~table_saturated(pair->before.table, pair->before.row);
    (*record)->gap->columns = lost | still_lost;
    for (; lost; lost &= lost - 1)
        (*record)->gap->values[__builtin_ctzll(lost)] =
            value_at(&pair->before, (unsigned)__builtin_ctzll(lost));
}

/* Returns NULL once nothing is left of it. */
static struct record *expire(struct record *record, const struct pair *pair)
{
    size_t kept = 0;

    if (!record)
        return NULL;
    for (size_t i = 0; i < record->count; i++)
        if (pair->now.view->now_ms - record->movements[i].at_ms <
            kept_for_ms(&pair->now, record->movements[i].tally))
            record->movements[kept++] = record->movements[i];
    record->count = kept;
    /* A collector that was turned off and on again may count from the start. */
    record->unsteady_until_run = MIN(record->unsteady_until_run, pair->run + 2);
    if (kept || record->gap || pair->run < record->unsteady_until_run)
        return record;
    free_record(record);
    return NULL;
}

static void carry_over(struct ledger *last, struct ledger *next, struct pair *pair)
{
    for (size_t rows = table_row_count(next->table); pair->now.row < rows; pair->now.row++) {
        if (!table_catch_up(last->table, &pair->before.row, next->table, pair->now.row))
            continue;

        struct record *record = last->records ? last->records[pair->before.row] : NULL;
        if (record)
            last->records[pair->before.row] = NULL;
        pair->gap = record ? record->gap : NULL;
        if (table_schema(next->table) == &subnet_schema) {
            note(&record, &pair->now, TALLY_FAILOVERS, rise_of(pair, TALLY_FAILOVERS));
        } else {
            compare_link(&record, pair);
            follow_gap(&record, pair);
        }
        if (!(record = expire(record, pair)))
            continue;
        if (!next->records)
            next->records = mem_alloc(rows, sizeof(void *));
        next->records[pair->now.row] = record;
    }
}

static const struct table *acquire_table(const struct view *view, const struct table_schema *schema)
{
    const struct table *table = snapshot_table(view->snapshot, schema);

    return table ? table_acquire(table) : NULL;
}

void history_update(struct history *history, struct view *view, enum scope scope)
{
    for (size_t i = 0; i < COUNT_OF(followed); i++) {
        const struct subject *subject = followed[i];
        const struct table *table = snapshot_table(view->snapshot, subject->schema);
        struct ledger *last = &history->ledgers[i];
        struct place status;

        if (subject->scope != scope || table == last->table ||
            (!table && view_is_failing(view, subject->collector)))
            continue;

        struct ledger next = {acquire_table(view, subject->schema),
                              scope == SCOPE_HOST ? acquire_table(view, &ethernet_schema) : NULL,
                              NULL};
        struct pair pair = {.before = {view, last->table, 0, 0},
                            .now = {view, table, 0, 0},
                            .ethernet_before = last->ethernet,
                            .ethernet_now = next.ethernet};
        if (view_find(view, &collector_schema, KEY(subject->collector), 1, &status))
            pair.run = value_at(&status, COLLECTOR_RUNS);
        carry_over(last, &next, &pair);
        clear_ledger(last);
        *last = next;
    }
}

static const struct ledger *ledger_of(const struct place *at)
{
    const struct ledger *ledger = at->view->history->ledgers;

    while (ledger->table != at->table)
        ledger++;
    return ledger;
}

uint64_t history_count_within(const struct place *at, enum tally tally, uint64_t window_ms)
{
    const struct ledger *ledger = ledger_of(at);
    const struct record *record = ledger->records ? ledger->records[at->row] : NULL;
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

bool history_can_count(const struct place *at, enum tally tally)
{
    const struct table *ethernet = ledger_of(at)->ethernet;

    if (table_present(at->table, at->row) & all_tallies[tally].columns)
        return true;
    if (!ethernet)
        return false;
    for (struct place member = first_interface(ethernet, at); is_of_port(&member, at); member.row++)
        if (table_present(ethernet, member.row) & all_tallies[tally].ethernet_columns)
            return true;
    return false;
}
