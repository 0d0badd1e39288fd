/* Notices when a counter of one of the host's ports falls: it was cleared, or the device is new. */
#pragma once

#include "collectors/registry/snapshot.h"

/* Zeroed is ready. */
struct discontinuities {
    struct watched_port *ports;
    size_t count;
    size_t capacity;
};

/* Compares a table of port_schema with the last values seen, and adds PORT_DISCONTINUITY. */
void discontinuities_publish(struct discontinuities *watch, const struct table *ports,
                             uint64_t wall_ms, struct snapshot *out);
void discontinuities_fini(struct discontinuities *watch);
