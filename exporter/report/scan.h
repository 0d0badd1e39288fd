/* Reads events in bulk. A week can hold hundreds of thousands, so SQLite drops those that are not
 * needed, and places and details are decoded only on demand. */
#pragma once

#include "alerts/journal/event.h"
#include "exporter/report/period.h"

/* A node, or one of its ports. Zeroed is none. */
struct spot {
    uint64_t id; /* as in a checkpoint: a GUID, or the hash of a device's name */
    const char *name;
    uint64_t row; /* in the table of nodes; 0 if the spot comes from a checkpoint */
    unsigned port;
    bool is_device;
};

struct spots {
    struct spot ends[2];
    uint64_t count; /* of flaps */
};

struct scan {
    struct database *database;
    struct spot *nodes; /* in the order of their rows */
    size_t node_count;
};

/* The texts last until the next event. */
struct scanned {
    uint64_t id, time_ms, end_ms;
    enum event_kind kind;
    const char *summary, *places, *details;
};

void scan_init(struct scan *scan, struct database *database);
void scan_fini(struct scan *scan);

/* Every query for scan_next() starts so. */
#define SELECT_SCANNED "SELECT id, time, end_time, kind, summary, places, details FROM events "
#define ALERT_KINDS "'alert_firing', 'alert_resolved'"

/* Yields the alerts before the period's first ID. */
sqlite3_stmt *scan_begin_earlier_alerts(const struct scan *scan, const struct period *period);

/* Yields the other alerts up to the period's end, the period's events, and the later events that
 * say which cables were down. */
sqlite3_stmt *scan_begin(const struct scan *scan, const struct period *period);
sqlite3_stmt *scan_begin_at(const struct scan *scan, uint64_t event_id);
bool scan_next(const struct scan *scan, sqlite3_stmt *rows, struct scanned *event);

/* The cursor starts at an event's `places`. */
bool scan_next_place(const struct scan *scan, const char **cursor, struct spots *place);

/* Whether one of the places is a whole node, as in the loss of a switch. */
bool scanned_is_of_node(const struct scanned *event);

/* The name of the host's device with that hash, or NULL. */
const char *scan_device_name(const struct scan *scan, uint64_t id);

/* Both take a name in its quotes, and look at any depth. The first returns where the value starts,
 * or NULL. The second returns 0 for a value that is absent or negative. */
const char *detail_find(const char *details, const char *quoted_name);
double detail_number(const char *details, const char *quoted_name);

/* Takes the two ends of a place, and appends "leaf01 port 5 to spine01 port 1". */
void spots_put_words(const struct spot *ends, struct buf *out);

/* An object with those words as `link`, and the fields of an event's place. */
json_t *spots_json(const struct spot *ends);
