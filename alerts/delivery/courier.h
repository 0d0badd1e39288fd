/* Serves all sinks side by side without blocking, so that a slow one delays nothing else.
 * For one thread. */
#pragma once

#include "alerts/delivery/client.h"
#include "alerts/delivery/formats.h"
#include "alerts/engine.h"

struct delivery_config {
    struct names urls[SINK_KINDS];
    char *credentials_files[SINK_KINDS];
    struct client_config client;
    uint64_t resend_interval_ms;
    uint64_t queue_limit;
};

/* The settings, with the files that they name read and checked. */
struct delivery_plan;

MUST_CHECK int delivery_plan_load(const struct delivery_config *config, struct delivery_plan **plan,
                                  struct error *error);
void delivery_plan_free(struct delivery_plan *plan);

struct courier;

struct courier *courier_new(void);
void courier_free(struct courier *courier);

/* Takes over the plan. A receiver that stays keeps its queue. */
void courier_replan(struct courier *courier, struct delivery_plan *plan);

/* Queues the news that an alert fires or has resolved. */
void courier_post(struct courier *courier, const struct alert *alert);

/* Moves the requests on and, given an engine, starts those that are due, resends of its alerts
 * included. Returns whether news has been delivered. */
bool courier_work(struct courier *courier, const struct alert_engine *engine);

/* Until there is work, `fd` can be read, or the time has passed. `fd` may be -1. */
void courier_wait(struct courier *courier, int fd, uint64_t timeout_ms);

/* Tells each receiver that is new, and gets no resends, of the alerts that fire already. Returns
 * whether there were any. */
bool courier_brief_newcomers(struct courier *courier, const struct alert_engine *engine);

/* Whether news is on its way to a receiver that would take it twice if it were sent again. */
bool courier_awaits_receipt(const struct courier *courier);

/* What each receiver has yet to take, as a list for the state file; and an item of such a list
 * taken back. */
json_t *courier_undelivered(const struct courier *courier);
void courier_restore(struct courier *courier, json_t *item);

void courier_describe(const struct courier *courier, struct snapshot *out);
