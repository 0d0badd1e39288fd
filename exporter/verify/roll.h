/* The nodes of a topology that are on the fabric now, by the names that a plan has for them. */
#pragma once

#include "collectors/fabric/cabling/directory.h"
#include "collectors/fabric/topology.h"

/* The directory's nodes are the topology's. It needs directory_fini(). */
struct directory roll_take(const struct topology *topology);

/* A spare does not answer to the name of the node that it has replaced. */
const char *roll_name(const struct topology_node *node);

/* Whether that name, read back from a plan, would mean this node and no other. */
bool roll_name_is_enough(const struct directory *roll, const struct topology_node *node);

/* Whether the port stands for a link that is up and has a cable. Of two ends, a switch's does, and
 * else the one whose name sorts first. */
bool roll_port_has_cable(const struct topology_port *port);

/* The order of the aisle: switches first, and then by name and port. */
int roll_compare_ports(const struct topology_port *one, const struct topology_port *other);
