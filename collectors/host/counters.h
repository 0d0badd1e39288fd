/* The counter folders of sysfs. */
#pragma once

#include "collectors/host/device.h"
#include "collectors/host/shared_ports.h"

/* What is remembered of a port's counters. Zeroed is new. */
struct counter_history {
    uint64_t ever_wide; /* columns that stay claimed while they cannot be read */
    uint64_t agreed;    /* columns whose file has equalled the PMA, with no sign against it since */
    uint64_t recheck_ms;
    uint64_t counts[PORT_RECEIVE_DISCARDS + 1]; /* the last of each column that has a file */
};

/* Fills a port's row from counters/ and counters_ext/. False if it has neither. Each file is a
 * command to the firmware, so one is not read if `pma` is known to hold its value. */
bool counters_read(const struct device_port *port, const struct pma_counters *pma,
                   struct counter_history *history, uint64_t now_ms, struct row row);

/* Adds a row for each file in the hw_counters/ of a port, or of the device if `port` is NULL.
 * False if there is no such folder. */
bool hw_counters_read(const struct reading *reading, const struct device_port *port);
