/* Sums for each switch. They add up rises and not values, so they never fall when a port is
 * cleared, goes unread, moves or is forgotten. */
#pragma once

#include "collectors/fabric/topology.h"

/* Zeroed, it has counted nothing. */
struct sums {
    struct counted_port *ports; /* by GUID and number */
    size_t port_count;
    struct counted_switch *switches; /* by GUID */
    size_t switch_count;
};

/* Counts what has risen since the last call, and adds the sums' table to `out`. */
void sums_publish(struct sums *sums, const struct topology *topology, struct snapshot *out);
void sums_fini(struct sums *sums);
