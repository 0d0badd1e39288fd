#include "latency.h"

#include "wire.h"

#include <stdlib.h>
#include <sys/param.h>

enum { SMP_PLACES = 2 }; /* the one that is being served takes a place too */

static struct server {
    uint64_t arrival_ns; /* of the last request */
    uint64_t idle_ns;
    uint64_t smp_done_ns[SMP_PLACES]; /* of the last ones that it took */
    unsigned oldest_smp;
} * servers;

static bool loses_packet(void)
{
    static uint32_t seed;
    static unsigned short state[3];

    if (seed != model->seed) {
        seed = model->seed;
        state[1] = (unsigned short)seed;
        state[2] = (unsigned short)(seed >> 16);
    }
    bool is_lost = model->loss > 0 && erand48(state) >= 1 - model->loss;
    model->counts[COUNT_LOSSES] += is_lost;
    return is_lost;
}

/* When the node is done with the request, or NEVER if it has no room. */
static uint64_t serve(const struct node *node, bool is_smp, uint64_t arrival_ns)
{
    if (!servers)
        servers = model_room_for_nodes(sizeof *servers);

    struct server *server = &servers[node - model->nodes];

    /* One that ibsim took long over must not find the places taken by SMPs that left after it. */
    arrival_ns = server->arrival_ns = MAX(server->arrival_ns, arrival_ns);
    if (is_smp && model->drops_smps && server->smp_done_ns[server->oldest_smp] > arrival_ns) {
        model->counts[COUNT_DROPS]++;
        return NEVER;
    }
    server->idle_ns = MAX(server->idle_ns, arrival_ns) + (uint64_t)model->service_us * NS_PER_US;
    if (is_smp) {
        server->smp_done_ns[server->oldest_smp] = server->idle_ns;
        server->oldest_smp = (server->oldest_smp + 1) % SMP_PLACES;
    }
    return server->idle_ns;
}

uint64_t latency_of_reply(struct node *node, const uint8_t *request, uint64_t sent_ns)
{
    uint64_t one_way_ns = (uint64_t)wire_hops(request) * model->hop_us * NS_PER_US / 2;

    if (node->is_silent || loses_packet())
        return NEVER;

    uint64_t done_ns =
        model->is_timed ? serve(node, wire_is_smp(request), sent_ns + one_way_ns) : 0;
    if (done_ns == NEVER)
        return NEVER;
    node->served++;
    return loses_packet() ? NEVER : done_ns + one_way_ns;
}
