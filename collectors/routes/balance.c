#include "collectors/routes/balance.h"

#include "collectors/base/mem.h"

enum { LEAST_FACTOR = 2, LEAST_EXCESS = 4 };

static bool leads_nearer(const struct graph *graph, const uint32_t *distances, uint32_t index,
                         uint32_t channel)
{
    return graph->far[channel] != NOWHERE && distances[graph->far[channel]] < distances[index];
}

static void spread(const struct graph *graph, const uint32_t *distances, uint32_t index,
                   uint32_t lids, double *shares)
{
    const uint32_t first = graph->switches[index].first_channel;
    const uint32_t end = first + graph->switches[index].channel_count;
    unsigned ways = 0;

    for (uint32_t channel = first; channel < end; channel++)
        ways += leads_nearer(graph, distances, index, channel);
    for (uint32_t channel = first; ways && channel < end; channel++)
        if (leads_nearer(graph, distances, index, channel))
            shares[channel] += (double)lids / ways;
}

/* By channel. */
static double *even_shares(const struct graph *graph)
{
    double *shares = mem_alloc(graph->channel_count, sizeof(*shares));
    uint32_t *distances = mem_alloc(graph->switch_count, sizeof(*distances));

    for (uint32_t home = 0; home < graph->switch_count; home++) {
        const struct graph_switch *to = &graph->switches[home];
        uint32_t lids = 0;

        for (uint32_t i = 0; i < to->host_count; i++)
            lids += graph->hosts[to->first_host + i].lid_count;
        if (lids)
            graph_measure(graph, home, distances);
        for (uint32_t i = 0; lids && i < graph->switch_count; i++)
            if (graph->switches[i].host_count)
                spread(graph, distances, i, lids, shares);
    }
    free(distances);
    return shares;
}

struct imbalance *balance_judge(const struct flows *flows)
{
    const struct graph *graph = flows->graph;
    struct imbalance *worst = mem_alloc(graph->switch_count, sizeof(*worst));
    double *shares = even_shares(graph);

    for (uint32_t i = 0; i < graph->switch_count; i++) {
        for (uint32_t port = 1; port < graph->switches[i].channel_count; port++) {
            uint32_t channel = graph->switches[i].first_channel + port;
            uint32_t routes = flows->loads[channel];
            uint32_t share = (uint32_t)(shares[channel] + 0.5);

            if (share && routes >= LEAST_FACTOR * share && routes - share >= LEAST_EXCESS &&
                routes - share > worst[i].routes - worst[i].share)
                worst[i] = (struct imbalance){(uint8_t)port, routes, share};
        }
    }
    free(shares);
    return worst;
}
