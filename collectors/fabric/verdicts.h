/* What follows from a sweep and the baseline together. */
#pragma once

#include "collectors/fabric/topology.h"

/* Fills in each port's verdicts from the facts of a topology that is not yet sealed. */
void verdicts_reach(struct topology *topology);
