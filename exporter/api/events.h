/* The journal's events as /api/v1/events and `ibwatch events` give them. */
#pragma once

#include "alerts/journal/query.h"

enum { USUAL_EVENTS = 1000, MOST_EVENTS = 10000 };

/* Zeroed asks for the first page of everything. */
struct event_request {
    struct event_query query;
    uint64_t limit; /* 0 for the usual */
};

/* Takes one of the route's parameters. A time such as 2h counts back from `now_ms`. */
MUST_CHECK int event_request_take(struct event_request *request, const char *name,
                                  const char *value, uint64_t now_ms, struct error *error);
void event_request_fini(struct event_request *request);

/* Appends the parameters that ask for the same. */
void event_request_put(const struct event_request *request, struct buf *out);

/* Appends only &since= and &until=, where the request has them. */
void event_request_put_times(const struct event_request *request, struct buf *out);

/* Appends {"latest", "events": [...], "next", "unmatched"}. Returns as database_result(). */
MUST_CHECK int events_put_page(struct database *database, const struct event_request *request,
                               struct buf *out, struct error *error);
