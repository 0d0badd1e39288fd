/* One receiver, with the events that it has yet to take. They go in order, a request at a time. */
#pragma once

#include "alerts/delivery/client.h"
#include "alerts/delivery/formats.h"
#include "collectors/registry/snapshot.h"

#include <sys/queue.h>

struct sink {
    const struct sink_kind *kind;
    char *url;
    char *shown;
    const struct client *client;
    size_t queue_limit;

    json_t *batch;   /* being sent, or to be sent again */
    bool is_resend;  /* so the batch is no news */
    json_t *resends; /* older than the queue, so they go first */
    STAILQ_HEAD(, queued) queue;
    size_t queue_length;

    struct request request;
    bool in_flight;
    bool overflowing;
    bool is_briefed;   /* of the alerts that fired before it was named */
    uint64_t pause_ms; /* 0 unless the last request failed */
    uint64_t retry_at_ms;
    uint64_t resend_at_ms;

    uint64_t clock_offset_ms; /* the receiver's clock less our monotonic one; 0 if not known */
    uint64_t sent_offset_ms;  /* what the request in flight took it to be */
    bool is_redated;          /* the batch is being sent again for that reason */

    uint64_t delivered;
    uint64_t failures;
    uint64_t dropped;
};

struct sink *sink_new(const struct sink_kind *kind, const char *url);
void sink_free(struct sink *sink);

/* Keeps a reference. A full queue drops its oldest. */
void sink_post(struct sink *sink, json_t *event);

size_t sink_backlog(const struct sink *sink); /* of news */
bool sink_is_idle(const struct sink *sink);

/* Prepares the next request, if there is one and it is time. A firing alert is good for
 * `lifetime_ms`. */
bool sink_begin(struct sink *sink, uint64_t now_ms, uint64_t lifetime_ms);

/* With libcurl's code. Returns whether news has left the sink, delivered or refused. */
bool sink_end(struct sink *sink, int code, uint64_t now_ms);

/* A new array of the news that has not been delivered. */
json_t *sink_undelivered(const struct sink *sink);

void sink_describe(const struct sink *sink, const char *receiver, struct snapshot *out);
