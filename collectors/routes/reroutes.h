/* Gathers the changes of a subnet's tables into reroutes. The entries of a host that has just come
 * or gone are no reroute. */
#pragma once

#include "collectors/routes/watch.h"

/* When a switch's last table has no gaps: compares it with the last such table. */
void reroute_notice(struct watch *watch, struct switch_memory *memory, uint64_t now_ms);

/* If a reroute has ended, adds a row of reroute_schema for each switch that it has changed. */
void reroute_tell(struct watch *watch, const struct graph *graph, uint64_t now_ms,
                  struct snapshot *out);
