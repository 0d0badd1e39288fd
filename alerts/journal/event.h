/* One entry of the journal. docs/journal.md gives the details of each kind. */
#pragma once

#include "collectors/base/clock.h"
#include "collectors/base/macros.h"

#include <jansson.h>
#include <stdbool.h>

enum event_kind {
    EVENT_LINK_DOWN,
    EVENT_LINK_UP,
    EVENT_LINK_FLAP,
    EVENT_RATE_CHANGED,
    EVENT_ERRORS,
    EVENT_CONGESTION,
    EVENT_CABLING_CHANGED,
    EVENT_REPLACED,
    EVENT_SWITCH_RESTARTED,
    EVENT_FIRMWARE_CHANGED,
    EVENT_SM_CHANGED,
    EVENT_ROUTES_CHANGED,
    EVENT_ALERT_FIRING,
    EVENT_ALERT_RESOLVED,
    EVENT_FORGOTTEN,
    EVENT_STARTED,
    EVENT_STOPPED,
    EVENT_GAP,
    EVENT_SILENCED,
    EVENT_ACCEPTED,
    EVENT_REPAIRED,
    EVENT_KINDS,
};

/* Ended by NULL. */
extern const char *const event_kind_names[];

enum { EVENT_DIGITS = 4 }; /* of a real number */

/* A longer episode goes on as a new event, so that a query need look back no further. */
#define LONGEST_EPISODE_MS DAY_MS

/* A node or one of its ports, by the name that it had then. All texts of an event are printable. */
struct event_end {
    const char *guid; /* empty for a device of this host */
    const char *name; /* NULL if there is no such end */
    unsigned port;    /* 0 for the node itself */
};

/* A cable, a port without a known far end, or a node. */
struct event_place {
    struct event_end ends[2];
    uint64_t count; /* of a flap: how often this link went down */
};

struct event {
    uint64_t id; /* given by the journal; events are in the order of their IDs */
    enum event_kind kind;
    uint64_t time_ms;
    uint64_t end_ms; /* 0 unless it is a period */
    const char *summary;
    const char *details; /* a JSON object with further fields, or NULL */
    struct event_place *places;
    size_t place_count;

    /* What an episode is about. A later event with the same text takes this event's place, until
     * one says that the episode is over. */
    const char *episode;
    bool is_ongoing;
};

/* From the labels of a row or of an alert, which it borrows. An absent label must be empty. */
struct event_place place_of_labels(const char *(*label)(const void *owner, const char *name),
                                   const void *owner);

char *printable_copy(const char *text);

/* Both are for an event that owns its texts and places. */
void event_add_place(struct event *event, const struct event_place *place);
void event_fini(struct event *event);

/* As /api/v1/events lists it. */
json_t *event_json(const struct event *event);
