/* Writes to the journal's tables. The caller begins and ends the transaction. */
#pragma once

#include "alerts/journal/database.h"
#include "alerts/journal/event.h"
#include "alerts/journal/jobs.h"
#include "collectors/base/buf.h"

/* A cable's worst readings on one day. A figure that is not known is NAN. */
struct cable_day {
    uint64_t day; /* since 1970, in UTC */
    char serial[68];
    double receive_watts;
    double raw_ratio;
};

/* What one look at the network adds. It is stored whole or not at all. Zeroed is empty. */
struct journal_batch {
    struct event *events;
    size_t event_count;
    size_t event_capacity;

    /* Pairs of texts, each with its terminator. */
    struct buf checkpoints; /* a key and a value; an empty value removes the key */
    struct buf nodes;       /* a GUID and a name, so that a target is known without any event */
    struct buf cable_days;  /* of struct cable_day */

    const struct jobs *jobs; /* a reference to all that Slurm listed; NULL if that is no news */
    uint64_t jobs_wall_ms;
};

/* Takes over what the event owns. */
void batch_add_event(struct journal_batch *batch, struct event event);
void batch_put_pair(struct buf *pairs, const char *first, const char *second);

/* Roughly the memory that it holds; 0 if it is empty. */
size_t batch_size(const struct journal_batch *batch);
void batch_fini(struct journal_batch *batch);

void store_event(struct database *database, const struct event *event);
void store_cable_day(struct database *database, const struct cable_day *day);
void store_batch(struct database *database, const struct journal_batch *batch);

/* Removes some of what is older than that time, or else some of the oldest if the journal is larger
 * than that. Returns false if there was nothing to remove. */
bool store_prune(struct database *database, uint64_t before_ms, uint64_t most_bytes);

/* In a stored event's `places`, each place is five numbers: a node's ID and a port for each end,
 * and the count. This reads the next, and returns false at the end. */
enum { PLACE_NUMBERS = 5 };
bool store_next_place(const char **cursor, uint64_t numbers[PLACE_NUMBERS]);
