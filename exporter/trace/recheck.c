#include "exporter/trace/recheck.h"

#include "collectors/base/clock.h"

static bool breaks_at_switch(const struct route *route)
{
    return route->end != ROUTE_DELIVERED && route->end != ROUTE_UNKNOWN && route->last &&
           route->last->info.type == NODE_SWITCH;
}

struct lookup recheck_routes(struct mad_ports *ports, const struct topology *topology,
                             const struct trace_end ends[2], unsigned pause_ms)
{
    struct lookup found = lookup_routes(ports, topology, ends);

    if (!breaks_at_switch(&found.routes[0]) && !breaks_at_switch(&found.routes[1]))
        return found;
    clock_sleep_ms(pause_ms);

    const struct lookup again = lookup_routes(ports, topology, ends);
    for (size_t from = 0; from < 2; from++)
        if (breaks_at_switch(&found.routes[from]))
            found.routes[from] = again.routes[from];
    found.may_be_adaptive |= again.may_be_adaptive;
    found.questions += again.questions;
    return found;
}
