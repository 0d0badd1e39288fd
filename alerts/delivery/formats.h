/* What each kind of receiver is sent. An event is as alert_event() makes it. */
#pragma once

#include "collectors/base/macros.h"

#include <jansson.h>
#include <stdbool.h>

enum sink_id { SINK_ALERTMANAGER, SINK_WEBHOOK, SINK_KINDS };

struct sink_kind {
    const char *name;
    const char *path;   /* after the URL; NULL if that is whole */
    bool needs_resends; /* it forgets an alert that is not repeated */

    /* Optional: whether an event may share a request with the first in it. */
    bool (*goes_with)(json_t *first, json_t *event);

    /* A firing alert is good until `expiry_wall_ms`. */
    json_t *(*body)(json_t *events, uint64_t expiry_wall_ms);
};

extern const struct sink_kind all_sink_kinds[SINK_KINDS];
