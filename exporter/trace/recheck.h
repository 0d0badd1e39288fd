/* The subnet manager rewrites the tables one by one, so one reading can find a passing break. */
#pragma once

#include "exporter/trace/lookup.h"

enum { RECHECK_PAUSE_MS = 500 };

/* As lookup_routes(), but a route that a switch's entry breaks is read again after the pause, and
 * the second reading counts. */
struct lookup recheck_routes(struct mad_ports *ports, const struct topology *topology,
                             const struct trace_end ends[2], unsigned pause_ms);
