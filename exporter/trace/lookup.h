/* Follows the routes between two ports, and asks each switch on the way for its entry. */
#pragma once

#include "collectors/fabric/routes.h"
#include "collectors/mad/ports.h"
#include "exporter/trace/ends.h"

/* After this time, no further switch is asked. */
enum { LONGEST_LOOKUP_MS = 3000 };

struct lookup {
    /* Each is from the end with the same index. A route to a port that has no LID or is not active
     * is not followed, and has no `last` node. */
    struct route routes[2];
    bool may_be_adaptive; /* a switch that may have adaptive routing did not say */
    unsigned questions;
};

struct lookup lookup_routes(struct mad_ports *ports, const struct topology *topology,
                            const struct trace_end ends[2]);
