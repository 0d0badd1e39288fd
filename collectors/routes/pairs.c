#include "collectors/routes/pairs.h"

#include "collectors/base/mem.h"

struct judging {
    struct watch *watch;
    struct flows *flows;
    struct pair_counts counts;

    /* By switch: the worst that its hosts have met on the way to the host that is being judged. */
    enum outcome { ARRIVES, IS_UNKNOWN, IS_CUT } * outcomes;
};

/* The port that the switch at fault sends a LID to, or NULL. */
static const struct topology_port *exit_at_fault(const struct graph *graph, const struct fate *fate,
                                                 uint16_t lid)
{
    const struct graph_switch *culprit = &graph->switches[fate->culprit];

    return node_port(culprit->node, forwarding_exit(culprit->table, lid));
}

/* The LID's faults have to be the same in two readings. With the link's generation among them, a
 * link that is down at both readings but was up in between confirms nothing. */
static bool is_confirmed(struct judging *judging, const struct graph_host *to, uint16_t lid)
{
    const struct flows *flows = judging->flows;
    struct watch *watch = judging->watch;
    uint32_t signature = 0;
    uint32_t served = UINT32_MAX;

    for (uint32_t i = 0; i < flows->graph->switch_count; i++) {
        const struct fate *fate = &flows->fates[i];

        if (fate->turn != flows->turn || !route_end_is_broken(fate->end))
            continue;
        served = MIN(served, watch->switches[i].last.served);
        if (fate->culprit != i)
            continue;

        const struct topology_port *exit = exit_at_fault(flows->graph, fate, lid);
        signature = hash_with(hash_with(signature, watch->switches[i].guid + fate->end),
                              exit ? exit->generation : 0);
    }
    /* The host's own switch may be blamed without being on any route. */
    if (served != UINT32_MAX) {
        signature = hash_with(signature, to->port->guid);
        block_set_add_lid(&watch->broken_blocks, lid);
    }
    return watch_confirms(watch, &watch->lids[lid].suspicion, signature, served);
}

/* SwitchLost stands for the dead ports of all the lost switch's neighbours. Without a master nobody
 * can route around a known cable, so LinkDown and NoMasterSM say it all. */
static bool has_other_alert(const struct graph *graph, const struct topology_port *dead)
{
    return dead && (dead->has_lost_switch || (!graph->subnet->is_managed && !port_is_up(dead) &&
                                              port_partner(dead) && port_is_on_switch(dead->peer)));
}

static void blame(struct judging *judging, const struct fate *fate, const struct graph_host *to,
                  uint16_t lid, uint32_t pairs)
{
    const struct graph *graph = judging->flows->graph;
    const struct topology_port *exit = exit_at_fault(graph, fate, lid);
    struct blame *blame = &judging->counts.blames[fate->culprit];

    if (fate->end == ROUTE_DEAD_PORT && has_other_alert(graph, exit)) {
        /* A RouteBroken that came first is not mended by that. */
        blame->is_in_doubt |= judging->watch->switches[fate->culprit].fault.kind == ROUTE_DEAD_PORT;
        return;
    }
    if (!blame->pairs[fate->end])
        blame->examples[fate->end] =
            (struct fault){fate->end, forwarding_exit(graph->switches[fate->culprit].table, lid),
                           lid, to->port->node->info.guid};
    blame->pairs[fate->end] += pairs;
}

/* For a LID that some packets may not reach. */
static void judge_lid(struct judging *judging, const struct graph_host *to, uint16_t lid)
{
    const struct graph *graph = judging->flows->graph;
    const bool counts = is_confirmed(judging, to, lid);
    bool is_open = false;

    for (uint32_t i = 0; i < graph->switch_count; i++) {
        const struct fate *fate = &judging->flows->fates[i];

        if (!senders_at(graph, i, to) || fate->end == ROUTE_DELIVERED)
            continue;
        judging->counts.has_blind_spot |= fate->end == ROUTE_UNKNOWN;
        if (fate->end == ROUTE_UNKNOWN || !counts) {
            judging->outcomes[i] = MAX(judging->outcomes[i], IS_UNKNOWN);
            judging->counts.blames[fate->culprit].is_in_doubt = is_open = true;
        } else if (judging->outcomes[i] != IS_CUT) {
            judging->outcomes[i] = IS_CUT;
            blame(judging, fate, to, lid, senders_at(graph, i, to));
        }
    }
    /* A fault is not mended just because the routes to it cannot be followed. */
    for (uint32_t i = 0; is_open && i < graph->switch_count; i++)
        judging->counts.blames[i].is_in_doubt |= judging->watch->switches[i].fault.lid == lid;
}

static void judge_host(struct judging *judging, const struct graph_host *to)
{
    const struct graph *graph = judging->flows->graph;
    bool all_arrive = true;

    for (uint16_t lid = to->first_lid; lid < to->first_lid + to->lid_count; lid++) {
        if (flows_follow(judging->flows, to, lid)) {
            judging->watch->lids[lid].suspicion.signature = 0;
        } else {
            judge_lid(judging, to, lid);
            all_arrive = false;
        }
    }
    for (uint32_t i = 0; !all_arrive && i < graph->switch_count; i++) {
        if (judging->outcomes[i] == IS_CUT)
            judging->counts.unreachable += senders_at(graph, i, to);
        else if (judging->outcomes[i] == IS_UNKNOWN)
            judging->counts.unknown += senders_at(graph, i, to);
        judging->outcomes[i] = ARRIVES;
    }
}

struct pair_counts pairs_judge(struct watch *watch, struct flows *flows)
{
    const struct graph *graph = flows->graph;
    const uint64_t hosts = graph->host_count;
    struct judging judging = {
        watch,
        flows,
        {.all = hosts * hosts - hosts + graph->direct_pairs,
         .blames = mem_alloc(graph->switch_count, sizeof(struct blame))},
        mem_alloc(graph->switch_count, sizeof(*judging.outcomes)),
    };

    watch->broken_blocks = (struct block_set){0};
    for (uint32_t i = 0; i < graph->host_count; i++)
        judge_host(&judging, &graph->hosts[i]);
    free(judging.outcomes);
    return judging.counts;
}
