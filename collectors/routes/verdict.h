/* Judges a subnet, and puts the findings into series and words. */
#pragma once

#include "collectors/routes/watch.h"

/* Replaces the watch's verdict. `routes` has the graph's tables. */
void verdict_reach(struct watch *watch, const struct graph *graph, const struct topology *topology,
                   const struct routes *routes);
