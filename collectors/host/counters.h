/* The counter folders of sysfs. */
#pragma once

#include "collectors/host/device.h"
#include "collectors/host/shared_ports.h"

/* What is remembered of a port's counters, as a bit for each column. Zeroed is new. */
struct counter_history {
    uint64_t ever_wide; /* these stay claimed while they cannot be read */
    uint64_t both_zero; /* the file and the PMA, when the file was last read */
    uint64_t twins;     /* the file and the PMA have shown the same count, which was not 0 */
};

/* Fills a port's row from counters/ and counters_ext/. False if it has neither. Each file is a
 * command to the firmware, so one is not read if `pma` is known to hold its value. */
bool counters_read(const struct device_port *port, const struct pma_counters *pma,
                   struct counter_history *history, struct row row);

/* Adds a row for each file in the hw_counters/ of a port, or of the device if `port` is NULL.
 * False if there is no such folder. */
bool hw_counters_read(const struct reading *reading, const struct device_port *port);
