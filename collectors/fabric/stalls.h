/* How much of a link's capacity is lost while a port waits to send. */
#pragma once

#include "collectors/fabric/topology.h"

#define LEAST_STALLED_RATIO 0.1 /* of a port that is called stalled */

/* From 0 to 1, between the last two sweeps. False if the length of the port's tick is not known, or
 * its counter is at its ceiling or was cleared. */
bool port_stalled_ratio(const struct topology_port *port, double *ratio);

/* The same, but an adapter counts too, with the shortest tick there is, which is one byte. */
bool port_least_stalled_ratio(const struct topology_port *port, double *ratio);

/* Whether the counter was read and stood still, which says the same whatever the tick. */
bool port_has_not_waited(const struct topology_port *port);

/* The share of the capacity that the port has used, likewise. */
bool port_sending_ratio(const struct topology_port *port, double *ratio);
