/* A topology as tables. */
#pragma once

#include "collectors/fabric/topology.h"

/* Returns a sealed snapshot of what is published: the nodes, the ends and the subnets. */
const struct snapshot *publish_tables(const struct topology *topology);

/* Adds the tables that make a scrape of the topology's tables compact. */
void publish_compact(const struct topology *topology, struct snapshot *out);
