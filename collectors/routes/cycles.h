/* Credit loops: channels that each wait for the next, all the way round. */
#pragma once

#include "collectors/routes/flows.h"

/* Returns the number of exit ports in one such cycle, or 0 if there is none. The caller frees
 * `*ports`, which has them in order. */
size_t cycle_find(const struct flows *flows, const struct topology_port ***ports);
