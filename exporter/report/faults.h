/* The alerts that were firing at the period's end. */
#pragma once

#include "exporter/report/lookup.h"
#include "exporter/report/scan.h"

/* Zeroed is empty. */
struct faults {
    struct fault **items;
    size_t count, capacity;
    struct lookup by_key;
};

/* The `firing` list of alerts.json, or NULL. The caller owns it. */
json_t *faults_read_stored(const char *folder);

/* Takes an alert that fired or resolved. The events must come in order. */
void faults_take_event(struct faults *faults, const struct scan *scan, const struct scanned *event);

/* Also lists those of `stored`, which may be NULL, that fired before that time. */
json_t *faults_json(const struct faults *faults, const struct scan *scan, json_t *stored,
                    uint64_t before_ms);
void faults_fini(struct faults *faults);
