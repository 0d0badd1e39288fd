/* What follows from a sweep and the baseline together. */
#pragma once

#include "collectors/fabric/topology.h"

/* Fills in each port's verdicts from the facts of a topology that is not yet sealed. */
/* Gives a bit for each enum link_speed that the cable in a port allows, or 0 if it does not know.
 */
struct cable_oracle {
    uint16_t (*speeds)(void *context, uint64_t guid, unsigned port); /* may be NULL */
    void *context;
};

void verdicts_reach(struct topology *topology, struct cable_oracle cables);
