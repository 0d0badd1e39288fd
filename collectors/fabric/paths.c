#include "collectors/fabric/paths.h"

#include "collectors/base/mem.h"

enum { UNREACHED = UINT8_MAX };

struct path_switch {
    uint32_t first_hop;
    uint32_t end_hop;
    uint64_t aim;       /* the last under which its paths were found */
    uint8_t *distances; /* of every switch from this one; NULL until it is aimed at */
    bool *leads; /* by switch: whether a shortest path from there to this one has a wanted hop */
};

/* A hop is one direction of a link between two switches. */
struct paths {
    const struct topology *topology;
    uint32_t *switch_of_node;
    struct path_switch *switches;
    uint32_t switch_count;
    uint32_t *queue;

    uint32_t *far;                      /* by hop */
    const struct topology_port **exits; /* by hop */
    bool *is_wanted;                    /* by hop */
    uint32_t *found_in;                 /* by hop: the last round */
    const struct topology_port **found;

    uint32_t round;
    uint64_t aim;
    uint32_t target;
};

static uint32_t switch_of(const struct paths *paths, const struct topology_node *node)
{
    return paths->switch_of_node[node - paths->topology->nodes];
}

static bool may_work(const struct topology_port *port)
{
    return port->sighting == PORT_UNSEEN || port->state >= LINK_ACTIVE;
}

static bool is_hop(const struct topology_port *port, enum path_links links)
{
    return port_partner(port) && port_is_on_switch(port->peer) &&
           (links == LINKS_KNOWN || (may_work(port) && may_work(port->peer)));
}

struct paths *paths_new(const struct topology *topology, enum path_links links, const bool *wanted)
{
    struct paths *paths = mem_alloc(1, sizeof(*paths));
    uint32_t hops = 0;

    paths->topology = topology;
    paths->round = 1;
    paths->switch_of_node = mem_alloc(topology->node_count, sizeof(uint32_t));
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].info.type == NODE_SWITCH)
            paths->switch_of_node[i] = paths->switch_count++;
    paths->switches = mem_alloc(paths->switch_count, sizeof(*paths->switches));
    paths->queue = mem_alloc(paths->switch_count, sizeof(uint32_t));
    paths->far = mem_alloc(topology->port_count, sizeof(uint32_t));
    paths->is_wanted = mem_alloc(topology->port_count, sizeof(bool));
    paths->found_in = mem_alloc(topology->port_count, sizeof(uint32_t));
    paths->exits = mem_alloc(topology->port_count, sizeof(void *));
    paths->found = mem_alloc(topology->port_count, sizeof(void *));
    for (size_t i = 0; i < topology->node_count; i++) {
        const struct topology_node *node = &topology->nodes[i];

        if (node->info.type != NODE_SWITCH)
            continue;
        paths->switches[switch_of(paths, node)].first_hop = hops;
        for (const struct topology_port *port = node->ports; port < node->ports + node->port_count;
             port++) {
            if (!is_hop(port, links))
                continue;
            paths->exits[hops] = port;
            paths->is_wanted[hops] =
                !wanted || wanted[port - topology->ports] || wanted[port->peer - topology->ports];
            paths->far[hops++] = switch_of(paths, port->peer->node);
        }
        paths->switches[switch_of(paths, node)].end_hop = hops;
    }
    return paths;
}

void paths_free(struct paths *paths)
{
    if (!paths)
        return;
    for (uint32_t i = 0; i < paths->switch_count; i++) {
        free(paths->switches[i].distances);
        free(paths->switches[i].leads);
    }
    free(paths->switch_of_node);
    free(paths->switches);
    free(paths->queue);
    free(paths->far);
    free(paths->exits);
    free(paths->is_wanted);
    free(paths->found_in);
    free(paths->found);
    free(paths);
}

size_t paths_hop_count(const struct paths *paths)
{
    return paths->switch_count ? paths->switches[paths->switch_count - 1].end_hop : 0;
}

void paths_reset(struct paths *paths)
{
    paths->round++;
}

static void measure(struct paths *paths, struct path_switch *target)
{
    const uint32_t from = (uint32_t)(target - paths->switches);
    uint8_t *distances = mem_alloc(paths->switch_count, 1);
    bool *leads = mem_alloc(paths->switch_count, sizeof(bool));
    const bool *is_wanted = paths->is_wanted;
    const uint32_t *far = paths->far;
    uint32_t queued = 0;

    memset(distances, UNREACHED, paths->switch_count);
    distances[from] = 0;
    paths->queue[queued++] = from;
    for (uint32_t next = 0; next < queued; next++) {
        const struct path_switch at = paths->switches[paths->queue[next]];
        unsigned further = distances[paths->queue[next]] + 1U;
        bool leads_on = leads[paths->queue[next]];

        for (uint32_t hop = at.first_hop; hop < at.end_hop; hop++) {
            if (distances[far[hop]] < further)
                continue;
            if (distances[far[hop]] > further)
                paths->queue[queued++] = far[hop];
            distances[far[hop]] = (uint8_t)further;
            leads[far[hop]] |= leads_on || is_wanted[hop];
        }
    }
    target->distances = distances;
    target->leads = leads;
}

void paths_aim(struct paths *paths, const struct topology_node *to)
{
    paths->target = switch_of(paths, to);
    paths->aim++;
}

static void enqueue(struct paths *paths, uint32_t index, uint32_t *queued)
{
    if (paths->switches[index].aim != paths->aim && paths->switches[paths->target].leads[index]) {
        paths->switches[index].aim = paths->aim;
        paths->queue[(*queued)++] = index;
    }
}

size_t paths_find(struct paths *paths, const struct topology_node *from,
                  const struct topology_port *const **exits)
{
    struct path_switch *target = &paths->switches[paths->target];
    const uint32_t *far = paths->far;
    uint32_t queued = 0;
    size_t count = 0;

    if (!target->distances)
        measure(paths, target);

    const uint8_t *distances = target->distances;
    enqueue(paths, switch_of(paths, from), &queued);
    for (uint32_t next = 0; next < queued; next++) {
        const struct path_switch at = paths->switches[paths->queue[next]];
        unsigned distance = distances[paths->queue[next]];

        for (uint32_t hop = at.first_hop; hop < at.end_hop; hop++) {
            if (distances[far[hop]] >= distance)
                continue;
            enqueue(paths, far[hop], &queued);
            if (paths->is_wanted[hop] && paths->found_in[hop] != paths->round) {
                paths->found_in[hop] = paths->round;
                paths->found[count++] = paths->exits[hop];
            }
        }
    }
    *exits = paths->found;
    return count;
}
