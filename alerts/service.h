/* The daemon's alerting: a thread that runs the engine after each reading, logs, journals and
 * stores what changes, and delivers it. Any thread may call anything until alert_service_free(). */
#pragma once

#include "alerts/delivery/courier.h"
#include "alerts/journal/journal.h"

struct alert_config {
    struct policy_config policy;
    struct delivery_config delivery;
    struct journal_limits journal;
};

/* The settings, with the files that they name read and checked. */
struct alert_plan;

MUST_CHECK int alert_plan_load(const struct alert_config *config, const struct state_folder *state,
                               uint64_t heartbeat_ms, struct alert_plan **plan,
                               struct error *error);
void alert_plan_free(struct alert_plan *plan);

/* Gives the newest data, whose snapshot the caller releases. */
struct alert_source {
    struct alert_input (*look)(void *context);
    void *context;
};

struct alert_service;

/* Takes over the plan. Returns 0 or -errno. */
MUST_CHECK int alert_service_start(struct alert_source source, struct alert_plan *plan,
                                   struct alert_service **service);
void alert_service_replan(struct alert_service *service, struct alert_plan *plan);

/* Told of each change on the service's thread, and then that the table of alerts has them. Neither
 * call may block. */
struct alert_listener {
    struct alert_visitor on_change;
    void (*on_published)(void *context);
};

/* There is one at most; a zeroed one takes it away. The table is kept only for a listener. */
void alert_service_listen(struct alert_service *service, struct alert_listener listener);

/* Says that there is new data. */
void alert_service_wake(struct alert_service *service);

/* The list of /api/v1/alerts, after a short wait for what it has been woken for. */
json_t *alert_service_json(struct alert_service *service);

/* The same for /api/v1/silences. */
json_t *alert_service_silences(struct alert_service *service);

/* Its own figures and the table of alerts, which the caller releases. */
const struct snapshot *alert_service_figures(struct alert_service *service);

/* It lasts until alert_service_stop(). */
struct journal *alert_service_journal(struct alert_service *service);

/* After this it no longer looks at its source, but may still be woken. False if it is stuck, and
 * must not be freed. */
bool alert_service_stop(struct alert_service *service);
void alert_service_free(struct alert_service *service);
