/* What was changed in the period, or changed by itself. */
#pragma once

#include "exporter/report/scan.h"

enum { MOST_CHANGES_LISTED = 30 };

/* Zeroed is empty. */
struct changes {
    uint64_t by_kind[EVENT_KINDS];
    uint64_t latest_ids[MOST_CHANGES_LISTED]; /* a ring */
    size_t count;
};

/* Ignores an event that is no change. */
void changes_take_event(struct changes *changes, const struct scanned *event);
json_t *changes_json(const struct changes *changes, const struct scan *scan);

/* What a reader calls changes of that kind of event. */
const char *changes_title(const char *kind);
