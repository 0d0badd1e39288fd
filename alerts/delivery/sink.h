/* One receiver: what it knows, what it has yet to take, and the one request that is on its way. */
#pragma once

#include "alerts/delivery/plan.h"
#include "alerts/delivery/queue.h"
#include "alerts/delivery/transport.h"
#include "alerts/engine.h"

struct sink {
    const struct sink_kind *kind;
    char *shown;
    const struct delivery_plan *plan;

    struct queue *queue;
    json_t *batch;   /* being sent, or to be sent again */
    bool is_resend;  /* The batch, or the last one, is no news. */
    json_t *resends; /* by fingerprint: what is left of this round */

    bool is_known;          /* to this run or the last, so that `untold` is complete */
    json_t *untold;         /* by fingerprint: the firing alerts that it has not been told of */
    json_t *untold_changes; /* the same since the last sink_take_changes(); null for one removed */

    struct errand *errand; /* owns the shipment, and has a thread only if the transport blocks */
    struct shipment *shipment;
    bool in_flight;
    bool overflowing;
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

struct sink *sink_new(const struct sink_kind *kind, const char *address);
void sink_free(struct sink *sink);

/* For an alert that has fired or resolved. Keeps a reference to its event. */
void sink_post(struct sink *sink, const struct alert *alert, json_t *event);

/* If the receiver is new, notes that it knows none of the alerts that fire. */
void sink_meet(struct sink *sink, const struct alert_engine *engine);

/* Queues each firing alert that the receiver has not been told of, and now should be. */
void sink_catch_up(struct sink *sink, const struct alert_engine *engine);

/* When it next needs sink_begin() or sink_poll(), unless libcurl wakes its caller. */
uint64_t sink_due_ms(const struct sink *sink, uint64_t now_ms);

/* Starts the next request, if there is one and it is time. Returns whether the shipment's handle
 * must now be given to libcurl's multi handle. */
bool sink_begin(struct sink *sink, const struct alert_engine *engine, uint64_t now_ms);

/* Once the shipment has its outcome. */
void sink_end(struct sink *sink, uint64_t now_ms);

/* Calls sink_end() if an errand has ended. */
void sink_poll(struct sink *sink, uint64_t now_ms);

/* An item of the state file's list `undelivered`; and one taken back, if it is this sink's. */
json_t *sink_save(const struct sink *sink);
bool sink_restore(struct sink *sink, json_t *item);

/* The same item with only what has changed since the last call. Sets `has_any` if anything has. */
json_t *sink_take_changes(struct sink *sink, bool *has_any);

void sink_describe(const struct sink *sink, const char *receiver, struct snapshot *out);
