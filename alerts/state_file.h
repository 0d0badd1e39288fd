/* alerts.json: the alerts that fire and the news not yet delivered, to outlast a restart. */
#pragma once

#include "alerts/delivery/courier.h"
#include "collectors/state/format.h"

#define ALERTS_FILE "alerts.json"

struct alert_state_context {
    struct alert_engine *engine;
    struct courier *courier;
    bool is_running; /* what is in memory is then newer than any file */
    json_t *changed; /* the alerts that have fired or resolved since the last change was taken */
};

extern const struct state_format alert_state_format;

/* For an alert that has fired or resolved. */
void alert_state_note(struct alert_state_context *context, const struct alert *alert);

/* What has changed since the last call, for state_store_amend(); NULL if nothing has. */
json_t *alert_state_take_change(struct alert_state_context *context);

/* For a command: the list `firing`, which the caller owns. -ENOENT if there is no file. */
MUST_CHECK int alert_state_read_firing(const char *folder, json_t **firing, struct error *error);
