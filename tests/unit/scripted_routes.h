/* A subnet manager for the scripted fabric, and the routes collector on that fabric's clock. */
#pragma once

#include "collectors/routes/collector.h"
#include "tests/unit/scripted.h"

/* Fills every switch's table with shortest ways, which take equal ports in turn. */
void scripted_route(struct scripted *fabric);

void scripted_roster_init(struct roster *roster, struct mad_ports *mad_ports, uint64_t now_ms);

/* After a sweep, does what the readers' thread does until the next, 15 s later. Returns the series,
 * which the caller releases. */
const struct snapshot *scripted_read_routes(struct scripted *fabric, struct roster *roster,
                                            const struct topology *topology);
