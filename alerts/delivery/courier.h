/* Serves all sinks side by side without blocking, so that a slow one delays nothing else.
 * For one thread. */
#pragma once

#include "alerts/delivery/plan.h"
#include "alerts/engine.h"

struct courier;

struct courier *courier_new(void);
void courier_free(struct courier *courier);

/* Takes over the plan. A receiver that stays keeps its queue. */
void courier_replan(struct courier *courier, struct delivery_plan *plan);

/* Queues the news that an alert fires or has resolved. */
void courier_post(struct courier *courier, const struct alert *alert);

/* Before a step of the engine: a receiver that is new knows none of the alerts that fire. */
void courier_meet_newcomers(struct courier *courier, const struct alert_engine *engine);

/* After a step: queues the firing alerts that a receiver has not been told of, unless they are
 * silenced, ignored, or too slight for it. */
void courier_catch_up(struct courier *courier, const struct alert_engine *engine);

/* Moves the requests on, and takes the replies. Whoever stores the changes before the next
 * courier_dispatch() repeats at most one request to each receiver after a kill. */
void courier_collect(struct courier *courier);

/* Starts the requests that are due, resends of the engine's alerts included. */
void courier_dispatch(struct courier *courier, const struct alert_engine *engine);

/* Until there is work, `fd` can be read, or the time has passed. `fd` may be -1. */
void courier_wait(struct courier *courier, int fd, uint64_t timeout_ms);

/* Whether news is on its way to a receiver that would take it twice if it were sent again. */
bool courier_awaits_receipt(const struct courier *courier);

/* What each receiver has yet to take, as a list for the state file; and an item of such a list
 * taken back. */
json_t *courier_undelivered(const struct courier *courier);
void courier_restore(struct courier *courier, json_t *item);

/* That list with only what has changed since the last call. Sets `has_any` if anything has. */
json_t *courier_take_changes(struct courier *courier, bool *has_any);

void courier_describe(const struct courier *courier, struct snapshot *out);
