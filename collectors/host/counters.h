/* The counter folders of sysfs. */
#pragma once

#include "collectors/host/device.h"

/* Fills a port's row from counters/ and counters_ext/. False if it has neither.
 * `*ever_wide` remembers the 64-bit columns, which stay claimed while they cannot be read. */
bool counters_read(const struct device_port *port, struct row row, uint64_t *ever_wide);

/* Adds a row for each file in the hw_counters/ of a port, or of the device if `port` is NULL.
 * False if there is no such folder. */
bool hw_counters_read(const struct reading *reading, const struct device_port *port);
