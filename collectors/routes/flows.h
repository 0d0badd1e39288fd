/* Follows one destination LID at a time from every host at once. Each switch's outcome is
 * remembered, so a LID costs one step for each switch, and not one for each pair and hop. */
#pragma once

#include "collectors/routes/graph.h"

/* What becomes of a packet that has come to a switch. */
struct fate {
    uint32_t turn;    /* the rest holds only if this is the turn of the flows */
    uint32_t culprit; /* the switch at fault, or at which the route is lost from sight */
    uint8_t end;      /* enum route_end */
    uint8_t exit;
};

/* The exit ports of the next switch that delivered packets take after a channel. */
struct successors {
    uint64_t ports[4];
};

struct flows {
    const struct graph *graph;
    struct fate *fates; /* by switch, for the last LID */
    uint32_t turn;

    /* By channel, over all LIDs so far. */
    uint32_t *loads; /* LIDs that leave by it */
    struct successors *successors;

    uint32_t *trail;
    uint32_t *distances; /* from `measured_from` */
    uint32_t measured_from;
};

void flows_init(struct flows *flows, const struct graph *graph);
void flows_fini(struct flows *flows);

/* Returns whether all packets for that LID of the host arrive. */
bool flows_follow(struct flows *flows, const struct graph_host *to, uint16_t lid);

/* The hosts at a switch that send to that host. The switch has a fate if there are any. */
static inline uint32_t senders_at(const struct graph *graph, uint32_t index,
                                  const struct graph_host *to)
{
    return graph->switches[index].host_count - (index == to->home);
}

static inline bool route_end_is_broken(enum route_end end)
{
    return end != ROUTE_DELIVERED && end != ROUTE_UNKNOWN;
}
