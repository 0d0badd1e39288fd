/* What each kind of receiver is sent. An event is as alert_event() makes it. */
#pragma once

#include "collectors/base/buf.h"

#include <jansson.h>
#include <stdbool.h>

enum sink_id { SINK_ALERTMANAGER, SINK_WEBHOOK, SINK_SLACK, SINK_SMTP, SINK_SYSLOG, SINK_KINDS };

/* On the receiver's clock. */
struct sending_time {
    uint64_t now_ms;
    uint64_t expiry_ms; /* until when a firing alert is good */
};

struct sink_kind {
    const char *name;
    const char *path;   /* after the URL; NULL if that is whole */
    bool needs_resends; /* it forgets an alert that is not repeated */
    bool is_for_people; /* so it waits for the rest of a storm, and gets info only on request */
    const struct transport *transport;
    size_t batch_size;
    size_t most_sent_singly; /* While no more events are waiting, each has its own request. */

    /* Optional: whether an event may share a request with the first in it. */
    bool (*goes_with)(json_t *first, json_t *event);

    void (*put_body)(json_t *events, struct sending_time time, struct buf *out);
};

extern const struct sink_kind all_sink_kinds[SINK_KINDS];

bool event_has_resolved(json_t *event);

/* Whether an alert has resolved only because `next`, which may be NULL, reports the same fault
 * with another severity or reason. */
bool event_gives_way_to(json_t *event, json_t *next);
