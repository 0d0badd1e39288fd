/* How far counters have moved lately. Only those that have moved take memory. */
#pragma once

#include "alerts/rule.h"

enum tally {
    TALLY_SYMBOL_ERRORS,
    TALLY_BAD_PACKETS,
    TALLY_LINK_FAULTS,
    TALLY_DISCARDS,
    TALLY_DOWNS,
    TALLY_SEEN_DOWN, /* from the state, not from a counter */
    TALLY_DROPS,     /* link-downs after which the link was soon Active again */
    LINK_TALLIES,

    TALLY_FAILOVERS = LINK_TALLIES,
    TALLY_COUNT,
};

/* Between two readings a tally grows by the most that one of its counters has: they overlap. */
struct tally_kind {
    const char *name;
    const char *rule; /* that judges it */
    enum limit window;
    bool needs_steady_link; /* what happens while a link comes up does not count */
    uint64_t columns;
    uint64_t ethernet_columns;
};

extern const struct tally_kind all_tallies[TALLY_COUNT];

struct history *history_new(void);
void history_free(struct history *history);

/* Compares the view's tables of one scope with the last ones, and keeps a reference to them. */
void history_update(struct history *history, struct view *view, enum scope scope);

/* For a row of the tables that were last given: within the tally's own window, or another. */
uint64_t history_count(const struct place *at, enum tally tally);
uint64_t history_count_within(const struct place *at, enum tally tally, uint64_t window_ms);

/* Whether a link has any of the tally's counters at present. */
bool history_can_count(const struct place *at, enum tally tally);

/* How far a link's tally rose from the table before to this one. */
uint64_t history_last_rise(const struct place *at, enum tally tally);

/* NULL if the link's counters have not been read. */
const struct counter_reading *history_reading(const struct place *at);

uint64_t history_largest_rise(const struct counter_reading *before,
                              const struct counter_reading *now, uint64_t columns);

/* Whether the place is a row of the tables that were last given, and whether anything has been
 * counted there. */
bool history_follows(const struct place *at);
bool history_has_any(const struct place *at);

uint64_t history_longest_window_ms(const struct view *view);

/* Forgets what was counted between two times of the wall clock that have passed. That includes the
 * first reading after the second time, as part of that reading's rise may be older. */
void history_excuse(const struct place *at, enum tally tally, uint64_t from_ms, uint64_t until_ms);

/* Starts a link's windows afresh at that time of the wall clock. */
void history_repair(const struct place *at, uint64_t wall_ms);

/* 0 if the link has not been repaired within the longest window. */
uint64_t history_repaired_ms(const struct place *at);

/* Adds the times of those repairs. */
void history_describe(const struct view *view, struct snapshot *out);

/* These three carry a link's windows over a restart. A count that may be later than its age says
 * is excused by any silence since. */
void history_visit(const struct place *at,
                   void (*visit)(void *context, enum tally tally, uint64_t age_ms, uint64_t count),
                   void *context);
void history_forget(const struct place *at);
void history_restore(const struct place *at, enum tally tally, uint64_t age_ms, bool may_be_later,
                     uint64_t count);
