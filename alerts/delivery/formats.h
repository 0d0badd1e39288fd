/* What each kind of receiver is sent. An event is as alert_event() makes it. */
#pragma once

#include "collectors/base/macros.h"

#include <jansson.h>
#include <stdbool.h>

enum sink_id { SINK_ALERTMANAGER, SINK_WEBHOOK, SINK_KINDS };

/* On the receiver's clock. */
struct sending_time {
    uint64_t now_ms;
    uint64_t expiry_ms; /* until when a firing alert is good */
};

struct sink_kind {
    const char *name;
    const char *path;   /* after the URL; NULL if that is whole */
    bool needs_resends; /* it forgets an alert that is not repeated */

    /* Optional: whether an event may share a request with the first in it. */
    bool (*goes_with)(json_t *first, json_t *event);

    json_t *(*body)(json_t *events, struct sending_time time);
};

extern const struct sink_kind all_sink_kinds[SINK_KINDS];
