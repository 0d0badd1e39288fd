#include "collectors/routes/cycles.h"

#include "collectors/base/mem.h"

/* A depth-first search, with a stack of its own as a path may have every channel of the fabric. */
struct search {
    const struct flows *flows;
    enum mark { UNVISITED, ON_PATH, CLEARED } * marks; /* by channel */
    struct frame {
        uint32_t channel;
        uint32_t next_port; /* of the switch that the channel leads to */
    } * path;
    size_t depth;
};

static void enter(struct search *search, uint32_t channel)
{
    search->marks[channel] = ON_PATH;
    search->path[search->depth++] = (struct frame){channel, 1};
}

/* NOWHERE if the channel has no further successor that leads to a switch. */
static uint32_t next_successor(const struct flows *flows, struct frame *frame)
{
    const struct graph *graph = flows->graph;
    const struct graph_switch *far = &graph->switches[graph->far[frame->channel]];

    while (frame->next_port < far->channel_count) {
        uint32_t port = frame->next_port++;

        if ((flows->successors[frame->channel].ports[port / 64] & BIT(port % 64)) &&
            graph->far[far->first_channel + port] != NOWHERE)
            return far->first_channel + port;
    }
    return NOWHERE;
}

/* Returns the channel at which the path closes on itself, or NOWHERE. */
static uint32_t search_from(struct search *search, uint32_t start)
{
    for (enter(search, start); search->depth > 0;) {
        uint32_t next = next_successor(search->flows, &search->path[search->depth - 1]);

        if (next == NOWHERE)
            search->marks[search->path[--search->depth].channel] = CLEARED;
        else if (search->marks[next] == ON_PATH)
            return next;
        else if (search->marks[next] == UNVISITED)
            enter(search, next);
    }
    return NOWHERE;
}

static size_t list_cycle(const struct search *search, uint32_t closing,
                         const struct topology_port **ports)
{
    const struct graph *graph = search->flows->graph;
    uint32_t before = search->path[search->depth - 1].channel;
    size_t count = 0;

    for (size_t i = 0; i < search->depth; i++) {
        const struct graph_switch *at = &graph->switches[graph->far[before]];

        if (count == 0 && search->path[i].channel != closing)
            continue;
        before = search->path[i].channel;
        ports[count++] = node_port(at->node, before - at->first_channel);
    }
    return count;
}

size_t cycle_find(const struct flows *flows, const struct topology_port ***ports)
{
    const struct graph *graph = flows->graph;
    struct search search = {flows, mem_alloc(graph->channel_count, sizeof(*search.marks)),
                            mem_alloc(graph->channel_count, sizeof(*search.path)), 0};
    uint32_t closing = NOWHERE;

    for (uint32_t i = 0; closing == NOWHERE && i < graph->channel_count; i++)
        if (graph->far[i] != NOWHERE && search.marks[i] == UNVISITED)
            closing = search_from(&search, i);
    *ports = mem_alloc(search.depth, sizeof(void *));

    size_t count = closing == NOWHERE ? 0 : list_cycle(&search, closing, *ports);
    free(search.marks);
    free(search.path);
    return count;
}
