/* Reads the journal's tables. */
#pragma once

#include "alerts/journal/store.h"
#include "collectors/base/names.h"

/* Zeroed asks for everything, oldest first. */
struct event_query {
    struct names targets;
    uint64_t since_ms; /* a period counts if any part of it lies between the two */
    uint64_t until_ms; /* 0 for no end */
    uint64_t kinds;    /* a bit for each; 0 for all */
    uint64_t after;    /* the ID of the last event of the page before, or 0 */
    bool is_newest_first;
};

/* The event lasts only for the call. Returning false ends the query. */
struct event_visitor {
    bool (*visit)(void *context, const struct event *event);
    void *context;
};

/* Adds to `unmatched`, which may be NULL, each target that names nothing that was ever seen. Both
 * functions return as database_result(). */
MUST_CHECK int query_events(struct database *database, const struct event_query *query,
                            struct event_visitor visitor, struct names *unmatched,
                            struct error *error);

/* Appends a struct cable_day for each of those days on which the cable was read, oldest first. With
 * a NULL serial, it does so for all cables. */
MUST_CHECK int query_cable_days(struct database *database, const char *serial, uint64_t first_day,
                                uint64_t last_day, struct buf *days, struct error *error);

/* The first day from `day` on that has readings, or 0. */
uint64_t query_next_cable_day(struct database *database, uint64_t day);
