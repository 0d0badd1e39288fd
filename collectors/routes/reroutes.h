/* Gathers the changes of a subnet's tables into reroutes. The entries of a host that has just come
 * or gone are no reroute. */
#pragma once

#include "collectors/routes/watch.h"

/* Before a switch's table is replaced by that one. */
void reroute_notice(struct watch *watch, struct switch_memory *memory,
                    const struct forwarding_table *table, uint64_t now_ms);

/* If a reroute has ended, adds a row of reroute_schema for each switch that it has changed. */
void reroute_tell(struct watch *watch, const struct graph *graph, uint64_t now_ms,
                  struct snapshot *out);
