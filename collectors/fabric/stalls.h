/* How much of a link's capacity is lost while a port waits to send. */
#pragma once

#include "collectors/fabric/topology.h"

/* From 0 to 1, between the last two sweeps. False if the length of the port's tick is not known, or
 * its counter is at its ceiling or was cleared. */
bool port_stalled_ratio(const struct topology_port *port, double *ratio);
