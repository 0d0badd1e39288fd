/* The events of one look at the network. Many of one kind become a single event with all their
 * places, so that a power cut stays readable. */
#pragma once

#include "alerts/journal/store.h"

struct note {
    struct event event;
    char *crowd; /* what follows their number if there are many: "links went down" */
};

/* Zeroed is empty. */
struct notes {
    struct note *items;
    size_t count;
    size_t capacity;
};

/* Takes over what the event owns, and `crowd`, which is NULL if the event always stands alone. */
void notes_add(struct notes *notes, struct event event, char *crowd);

/* Moves the events to the batch, and leaves the notes empty. */
void notes_deliver(struct notes *notes, struct journal_batch *batch);
