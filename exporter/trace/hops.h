/* The links of a route, as JSON. */
#pragma once

#include "collectors/fabric/routes.h"

#include <jansson.h>

/* `guid`, `node`, and `port` unless it is 0. */
json_t *hop_place(const struct topology_node *node, unsigned port);

/* An array with an object for each exit port. `report` has the alerts and their concerns. */
json_t *hops_describe(const struct route *route, const struct topology *topology, json_t *report);
