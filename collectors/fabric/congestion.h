/* Follows stalls downstream to their roots. docs/congestion.md gives the reasoning. */
#pragma once

#include "collectors/fabric/topology.h"

/* Adds the rows of collectors/schema/congestion.h. */
void congestion_publish(const struct topology *topology, struct snapshot *out);
