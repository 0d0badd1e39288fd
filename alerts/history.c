/* Compares each reading of the links with the last, and notes what has moved. */
#include "alerts/ledger.h"
#include "alerts/policy.h"
#include "collectors/base/clock.h"
#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"

/* A link that stays away for longer has an end that restarts, or is simply down. */
#define LONGEST_DROP_MS MINUTE_MS
/* A whole restart may lie between two readings that are further apart. */
#define LONGEST_GAP_MS (90 * SECOND_MS)

/* clang-format off */
const struct tally_kind all_tallies[TALLY_COUNT] = {
    [TALLY_SYMBOL_ERRORS] = {"symbol_errors", "SymbolErrors", LIMIT_SYMBOL_WINDOW, true,
        BIT(PORT_SYMBOL_ERRORS), BIT(ETHERNET_PCS_SYMBOL_ERRORS)},
    [TALLY_BAD_PACKETS] = {"bad_packets", "LinkErrors", LIMIT_ERROR_WINDOW, true,
        BIT(PORT_RECEIVE_ERRORS) | BIT(PORT_FEC_UNCORRECTABLE_BLOCKS),
        BIT(ETHERNET_CRC_ERRORS) | BIT(ETHERNET_SYMBOL_ERRORS) | BIT(ETHERNET_FEC_UNCORRECTABLE_BLOCKS)},
    [TALLY_LINK_FAULTS] = {"link_faults", "LinkErrors", LIMIT_ERROR_WINDOW, true,
        BIT(PORT_LINK_ERROR_RECOVERIES) | BIT(PORT_LOCAL_LINK_INTEGRITY_ERRORS) |
        BIT(PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS), 0},
    [TALLY_DISCARDS] = {"discards", "Congestion", LIMIT_ERROR_WINDOW, true,
        BIT(PORT_TRANSMIT_DISCARDS), BIT(ETHERNET_RECEIVE_DISCARDS) | BIT(ETHERNET_TRANSMIT_DISCARDS)},
    [TALLY_DOWNS] = {"downs", "LinkFlapping", LIMIT_FLAP_WINDOW, false, BIT(PORT_LINK_DOWNED), BIT(ETHERNET_LINK_DOWNED)},
    [TALLY_SEEN_DOWN] = {"seen_down", "LinkFlapping", LIMIT_FLAP_WINDOW, false, 0, 0},
    [TALLY_DROPS] = {"drops", "LinkDropped", LIMIT_STABLE_PERIOD, false, 0, 0},
    [TALLY_FAILOVERS] = {"failovers", "SMFailover", LIMIT_FAILOVER_WINDOW, false, BIT(SUBNET_MASTER_CHANGES), 0},
};
/* clang-format on */

static const struct subject *const followed[LEDGERS] = {&port_subject, &cable_subject,
                                                        &subnet_subject};

/* One thing, in the last table and in the new. */
struct pair {
    struct place before;
    struct place now;
    const struct ledger *last;
    const struct ledger *next;
    uint64_t run;
};

struct history *history_new(void)
{
    return mem_alloc(1, sizeof(struct history));
}

static void clear_ledger(struct ledger *ledger)
{
    for (size_t row = 0; ledger->records && row < table_row_count(ledger->own.table); row++)
        record_free(ledger->records[row]);
    free(ledger->records);
    counter_table_fini(&ledger->own);
    counter_table_fini(&ledger->ethernet);
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < COUNT_OF(history->ledgers); i++)
        clear_ledger(&history->ledgers[i]);
    free(history);
}

uint64_t history_largest_rise(const struct counter_reading *before,
                              const struct counter_reading *now, uint64_t columns)
{
    uint64_t largest = 0;

    for (; columns; columns &= columns - 1)
        largest =
            MAX(largest, counter_rise_between(before, now, (unsigned)__builtin_ctzll(columns)));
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
    const struct counter_table *before = &pair->last->ethernet;
    const struct counter_table *now = &pair->next->ethernet;
    uint64_t largest = 0;
    size_t row;

    if (!now->table)
        return 0;
    for (struct place member = first_interface(now->table, &pair->now);
         is_of_port(&member, &pair->now); member.row++)
        if (table_find(before->table,
                       KEY(label_at(&member, 0), label_at(&member, 1), label_at(&member, 2)), 3,
                       &row))
            largest = MAX(largest, history_largest_rise(before->readings[row],
                                                        now->readings[member.row], columns));
    return largest;
}

static uint64_t rise_of(const struct pair *pair, enum tally tally)
{
    uint64_t own =
        history_largest_rise(pair->last->own.readings[pair->before.row],
                             pair->next->own.readings[pair->now.row], all_tallies[tally].columns);
    uint64_t ethernet = largest_ethernet_rise(pair, all_tallies[tally].ethernet_columns);

    return MAX(own, ethernet);
}

static bool has_another_far_end(const struct pair *pair)
{
    unsigned label = is_of_fabric(pair->now.table) ? END_LABEL_PEER_GUID : PORT_LABEL_PEER_GUID;
    const char *before = label_at(&pair->before, label);
    const char *now = label_at(&pair->now, label);

    return *before && *now && strcmp(before, now) != 0;
}

/* The port of a RoCE LAG stays Active while one of its members is down. */
static uint64_t state_of_all_links(const struct pair *pair)
{
    const struct table *ethernet = pair->next->ethernet.table;

    for (struct place member = first_interface(ethernet, &pair->now);
         is_of_port(&member, &pair->now); member.row++)
        if (has_value(&member, ETHERNET_LINK_DOWNED) && !has_value(&member, ETHERNET_SPEED))
            return LINK_DOWN;
    return value_at(&pair->now, PORT_STATE);
}

/* A link that stays down for the hold of its own alert has that alert, and was no drop. */
static void follow_drop(struct record **record, const struct pair *pair, bool went_down)
{
    const struct view *view = pair->now.view;

    if (went_down && value_at(&pair->before, PORT_STATE) == LINK_ACTIVE &&
        view->now_ms - pair->last->opened_ms <= LONGEST_GAP_MS)
        record_ensure(record)->dropped_ms = view->now_ms;
    if (!*record || !(*record)->dropped_ms)
        return;

    const struct rule *down = rule_find(is_of_fabric(pair->now.table) ? "LinkDown" : "PortDown");
    uint64_t state = state_of_all_links(pair);
    uint64_t away_ms = view->now_ms - (*record)->dropped_ms;
    bool is_outage = away_ms > LONGEST_DROP_MS ||
                     (state == LINK_DOWN && away_ms >= policy_of(view->policy, down)->hold_ms);
    record_note(record, &pair->now, TALLY_DROPS, state == LINK_ACTIVE && !is_outage);
    if (state == LINK_ACTIVE || is_outage)
        (*record)->dropped_ms = 0;
}

/* Training can straddle a reading, so the one after a change does not count either. */
static void compare_link(struct record **record, const struct pair *pair)
{
    uint64_t state_before = value_at(&pair->before, PORT_STATE);
    uint64_t state = value_at(&pair->now, PORT_STATE);
    uint64_t downs = rise_of(pair, TALLY_DOWNS);

    /* What was counted on the old link says nothing about the new. */
    if (*record && has_another_far_end(pair))
        (*record)->count = 0;
    /* A switch that restarts has its own alert, and its cables are not to blame. */
    if (!value_at(&pair->before, PORT_SWITCH_LOST) && !value_at(&pair->now, PORT_SWITCH_LOST)) {
        record_note(record, &pair->now, TALLY_DOWNS, downs);
        record_note(record, &pair->now, TALLY_SEEN_DOWN,
                    state_before > LINK_DOWN && state == LINK_DOWN);
        follow_drop(record, pair, downs || state == LINK_DOWN);
    }
    if (downs || (state_before != LINK_ACTIVE && state == LINK_ACTIVE))
        record_ensure(record)->unsteady_until_run = pair->run + 2;
    if (state_before != LINK_ACTIVE || state != LINK_ACTIVE ||
        (*record && pair->run < (*record)->unsteady_until_run))
        return;
    for (enum tally tally = 0; tally < LINK_TALLIES; tally++)
        if (all_tallies[tally].needs_steady_link)
            record_note(record, &pair->now, tally, rise_of(pair, tally));
}

/* A bad cable loses queries. What an Active link counts meanwhile shows in its next reading. */
static void bridge_gap(const struct pair *pair)
{
    const struct counter_reading **reading = &pair->next->own.readings[pair->now.row];

    if (!*reading && value_at(&pair->now, PORT_STATE) == LINK_ACTIVE)
        *reading = counter_reading_acquire(pair->last->own.readings[pair->before.row]);
}

static void carry_over(struct ledger *last, struct ledger *next, struct pair *pair)
{
    for (size_t rows = table_row_count(next->own.table); pair->now.row < rows; pair->now.row++) {
        if (!table_catch_up(last->own.table, &pair->before.row, next->own.table, pair->now.row))
            continue;

        struct record *record = last->records ? last->records[pair->before.row] : NULL;
        if (record) {
            last->records[pair->before.row] = NULL;
            memset(record->last_rises, 0, sizeof(record->last_rises));
        }
        if (table_schema(next->own.table) == &subnet_schema) {
            record_note(&record, &pair->now, TALLY_FAILOVERS, rise_of(pair, TALLY_FAILOVERS));
        } else {
            compare_link(&record, pair);
            bridge_gap(pair);
        }
        if (!(record = record_expire(record, &pair->now, pair->run)))
            continue;
        if (!next->records)
            next->records = mem_alloc(rows, sizeof(void *));
        next->records[pair->now.row] = record;
    }
}

/* A sweep has compared the counters of the fabric's ports already. */
static struct ledger open_ledger(const struct view *view, const struct subject *subject,
                                 const struct ledger *last)
{
    const struct table *table = snapshot_table(view->snapshot, subject->schema);
    struct ledger next = {.own = subject == &cable_subject
                                     ? topology_counters(view->topology)
                                     : counter_table_next(&last->own, table, view->now_ms)};

    next.opened_ms = view->now_ms;
    next.sweep = subject == &cable_subject && view->topology ? view->topology->sweep : 0;
    next.counted_ms = next.sweep && next.sweep == last->sweep ? last->counted_ms : view->now_ms;
    next.last_counted_ms = last->counted_ms;
    if (subject == &port_subject)
        next.ethernet = counter_table_next(
            &last->ethernet, snapshot_table(view->snapshot, &ethernet_schema), view->now_ms);
    return next;
}

void history_update(struct history *history, struct view *view, enum scope scope)
{
    for (size_t i = 0; i < COUNT_OF(followed); i++) {
        const struct subject *subject = followed[i];
        const struct table *table = snapshot_table(view->snapshot, subject->schema);
        struct ledger *last = &history->ledgers[i];
        struct place status;

        if (subject->scope != scope || table == last->own.table ||
            (!table && view_is_failing(view, subject->collector)))
            continue;

        struct ledger next = open_ledger(view, subject, last);
        struct pair pair = {{view, last->own.table, 0, 0}, {view, table, 0, 0}, last, &next, 0};
        if (view_find(view, &collector_schema, KEY(subject->collector), 1, &status))
            pair.run = value_at(&status, COLLECTOR_RUNS);
        carry_over(last, &next, &pair);
        clear_ledger(last);
        *last = next;
    }
}

bool history_can_count(const struct place *at, enum tally tally)
{
    const struct table *ethernet = ledger_of(at)->ethernet.table;

    if (table_present(at->table, at->row) & all_tallies[tally].columns)
        return true;
    if (!ethernet)
        return false;
    for (struct place member = first_interface(ethernet, at); is_of_port(&member, at); member.row++)
        if (table_present(ethernet, member.row) & all_tallies[tally].ethernet_columns)
            return true;
    return false;
}
