#include "collectors/routes/flows.h"

#include "collectors/base/mem.h"

void flows_init(struct flows *flows, const struct graph *graph)
{
    *flows = (struct flows){
        .graph = graph,
        .fates = mem_alloc(graph->switch_count, sizeof(*flows->fates)),
        .loads = mem_alloc(graph->channel_count, sizeof(*flows->loads)),
        .successors = mem_alloc(graph->channel_count, sizeof(*flows->successors)),
        .trail = mem_alloc(graph->switch_count, sizeof(*flows->trail)),
        .distances = mem_alloc(graph->switch_count, sizeof(*flows->distances)),
        .measured_from = NOWHERE,
    };
}

void flows_fini(struct flows *flows)
{
    free(flows->fates);
    free(flows->loads);
    free(flows->successors);
    free(flows->trail);
    free(flows->distances);
}

/* For an entry that leads to no other switch. */
static enum route_end last_step(const struct graph_switch *at, uint8_t exit, uint16_t lid)
{
    if (exit == EXIT_UNREAD)
        return ROUTE_UNKNOWN;
    if (exit == EXIT_NONE)
        return ROUTE_NO_ENTRY;
    if (exit == 0)
        return ROUTE_WRONG_HOST;

    enum route_end end = route_cross(node_port(at->node, exit), lid);
    return end == ROUTE_GOES_ON ? ROUTE_UNKNOWN : end;
}

/* Sets the switch's fate as far as its own entry tells. Returns the next switch, or NOWHERE. */
static uint32_t step(struct flows *flows, uint32_t index, uint16_t lid)
{
    const struct graph_switch *at = &flows->graph->switches[index];
    uint8_t exit = forwarding_exit(at->table, lid);
    uint32_t next = NOWHERE;

    if (exit < at->channel_count && exit < EXIT_UNREAD) {
        flows->loads[at->first_channel + exit]++;
        next = flows->graph->far[at->first_channel + exit];
    }
    flows->fates[index] = (struct fate){
        flows->turn, index, next == NOWHERE ? last_step(at, exit, lid) : ROUTE_GOES_ON, exit};
    return next;
}

/* Of the switches in a loop, the nearest to the destination is the one that sends packets away.
 * The loop runs from `first` to the end of the trail. */
static uint32_t blame_loop(struct flows *flows, uint32_t length, uint32_t first, uint32_t home)
{
    const uint32_t *distances = flows->distances;
    uint32_t nearest = first;

    if (flows->measured_from != home)
        graph_measure(flows->graph, flows->measured_from = home, flows->distances);
    for (uint32_t at; (at = flows->trail[--length]) != first;)
        if (distances[at] < distances[nearest] ||
            (distances[at] == distances[nearest] && at < nearest))
            nearest = at;
    return nearest;
}

static void follow_from(struct flows *flows, uint32_t at, const struct graph_host *to, uint16_t lid)
{
    const struct graph_switch *switches = flows->graph->switches;
    uint32_t length = 0;

    for (uint32_t next; flows->fates[at].turn != flows->turn; at = next) {
        next = step(flows, at, lid);
        if (next == NOWHERE)
            break;
        flows->trail[length++] = at;
    }

    struct fate last = flows->fates[at];
    if (last.end == ROUTE_GOES_ON) {
        last.end = ROUTE_LOOP;
        last.culprit = blame_loop(flows, length, at, to->home);
    } else if (last.end == ROUTE_NO_ENTRY &&
               forwarding_exit(switches[to->home].table, lid) == EXIT_NONE) {
        /* A host that was left out of all tables is one fault, and its own switch stands for it. */
        last.culprit = flows->fates[at].culprit = to->home;
    }
    for (; length-- > 0; at = flows->trail[length]) {
        struct fate *fate = &flows->fates[flows->trail[length]];
        uint32_t channel = switches[flows->trail[length]].first_channel + fate->exit;
        uint8_t next_exit = flows->fates[at].exit;

        fate->end = last.end;
        fate->culprit = last.culprit;
        if (last.end == ROUTE_DELIVERED)
            flows->successors[channel].ports[next_exit / 64] |= BIT(next_exit % 64);
    }
}

bool flows_follow(struct flows *flows, const struct graph_host *to, uint16_t lid)
{
    bool all_arrive = true;

    flows->turn++;
    for (uint32_t i = 0; i < flows->graph->switch_count; i++) {
        if (!senders_at(flows->graph, i, to))
            continue;
        follow_from(flows, i, to, lid);
        all_arrive &= flows->fates[i].end == ROUTE_DELIVERED;
    }
    return all_arrive;
}
