/* A switch's chip numbers its ports in another order than InfiniBand does. PLIB gives the map. */
#include "collectors/phy/readers.h"

enum {
    HIGHEST_LOCAL_PORT = 255, /* Quantum-3 has 148 */
    MOST_SCANS = 3,           /* a port inside the switch may never be found */
};

struct port_map {
    uint64_t begun_ms;
    unsigned scans;
    uint8_t local[UINT8_MAX + 1]; /* by InfiniBand number; 0 if not known */
};

static bool is_complete(const struct reader_node *node, const struct port_map *map)
{
    for (size_t i = 0; i < node->port_count; i++)
        if (node->ports[i].is_wanted && !map->local[node->ports[i].port])
            return false;
    return true;
}

static bool ask_next(struct site_visit *visit, struct reader_request *request)
{
    struct port_map *map = visit->state;

    if (!site_still_has(visit->site, map->begun_ms))
        *map = (struct port_map){.begun_ms = visit->now_ms};
    if (map->scans == MOST_SCANS || is_complete(visit->site->node, map))
        return false;
    map->scans += visit->turn == HIGHEST_LOCAL_PORT;
    return visit->turn < HIGHEST_LOCAL_PORT && register_ask_at(visit, visit->turn + 1, request);
}

static void take_port(struct site_visit *visit, const uint8_t *data)
{
    struct port_map *map = visit->state;
    uint64_t port = register_get(data, PLIB_PORT);

    if (port < COUNT_OF(map->local) && !map->local[port])
        map->local[port] = (uint8_t)(visit->turn + 1);
}

/* 0 if it is not known. */
static unsigned local_number(const struct reader_site *site)
{
    const struct port_map *map = site_state(&site->node->self, &port_map_reader);

    if (!site_is_on_switch(site))
        return site->port;
    return map && site_still_has(&site->node->self, map->begun_ms) ? map->local[site->port] : 0;
}

bool local_port_register_ask(struct site_visit *visit, struct reader_request *request)
{
    unsigned local = local_number(visit->site);

    return local && site_has_registers(visit->site) && register_ask_at(visit, local, request);
}

/* NVIDIA's own tools use the local numbers, so the InfiniBand numbers are the second choice. */
bool port_register_ask(struct site_visit *visit, struct reader_request *request)
{
    if (local_number(visit->site))
        return local_port_register_ask(visit, request);
    register_use_infiniband_number(request);
    return site_has_registers(visit->site) && register_ask_at(visit, visit->site->port, request);
}

static bool wants(const struct reader_site *site)
{
    return site_is_on_switch(site) && site_has_registers(site);
}

const struct reader port_map_reader = {
    .scope = READS_NODES,
    .state_size = sizeof(struct port_map),
    .wants = wants,
    .steps = (const struct reader_step[]){{QUERY_PLIB, ask_next, take_port, .repeats = true}, {0}},
};
