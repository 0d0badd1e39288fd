/* The changes of alerts that one receiver has yet to take. Those of one alert keep their order. */
#pragma once

#include "alerts/delivery/formats.h"

struct queue;

struct queue *queue_new(void);
void queue_free(struct queue *queue);

/* Keeps a reference. While `limit` events are waiting, an event that undoes one of them takes that
 * one out instead, and false is returned. Any other event still joins, so that the receiver ends up
 * with the true state, and the queue exceeds its limit by at most one event for each alert. */
bool queue_add(struct queue *queue, json_t *event, uint64_t fingerprint, size_t limit,
               uint64_t now_ms);

/* Puts an earlier run's events first. They are never undone, as they may have arrived already. */
void queue_restore(struct queue *queue, json_t *events);

size_t queue_length(const struct queue *queue); /* with the batch */

/* When the oldest event outside the batch was added; UINT64_MAX if there is none. */
uint64_t queue_waiting_since_ms(const struct queue *queue);

/* Whether an event of that alert has been added, and is not in the batch yet. */
bool queue_holds(const struct queue *queue, uint64_t fingerprint);

/* Appends to an empty array what goes into the next request. The batch stays part of the queue
 * until it is ended. */
void queue_begin_batch(struct queue *queue, const struct sink_kind *kind, json_t *batch);
void queue_end_batch(struct queue *queue);

/* Sets the members `events` and `numbers` of an item of the state file. */
void queue_save(const struct queue *queue, json_t *item);

/* What has changed since the last call: each event by its number, or null if it has left. */
json_t *queue_take_changes(struct queue *queue);
