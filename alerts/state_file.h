/* alerts.json: the alerts that fire and the news not yet delivered, to outlast a restart. */
#pragma once

#include "alerts/delivery/courier.h"
#include "collectors/state/format.h"

#define ALERTS_FILE "alerts.json"

struct alert_state_context {
    struct alert_engine *engine;
    struct courier *courier;
    bool is_running; /* what is in memory is then newer than any file */
};

extern const struct state_format alert_state_format;
