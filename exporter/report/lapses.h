/* Finds the times in which ibwatch was not watching. */
#pragma once

#include "exporter/report/scan.h"

/* Zeroed means that ibwatch could read the fabric. */
struct blindness {
    uint64_t since_ms;
};

/* Takes any alert's event, in order. Only a failure of the fabric collector matters. */
void lapses_take_alert(struct period *period, struct blindness *blindness,
                       const struct scanned *event);

/* The events before the period's first must have been taken, unless `stored_alerts` has the alerts
 * that fire at the period's end. */
void lapses_read(struct period *period, struct blindness *blindness, const struct scan *scan,
                 json_t *stored_alerts);
