/* By which ports a switch may send on what comes in over a link. Without forwarding tables, and
 * under adaptive routing, any other port may. */
#pragma once

#include "collectors/fabric/topology.h"

struct turns;

/* The topology must outlast the result. */
struct turns *turns_new(const struct topology *topology);
void turns_free(struct turns *turns);

/* `from` is linked to the switch that has the port `to`. */
bool turn_is_possible(const struct turns *turns, const struct topology_port *from,
                      const struct topology_port *to);
