#include "tests/unit/scripted_routes.h"

#include "collectors/readers/round.h"

enum { FAR = 200, SWEEP_MS = 15000 };

/* By the LID of each switch. */
static void measure(const struct scripted *fabric, const struct scripted_node *home,
                    uint8_t distances[SCRIPTED_LIDS])
{
    memset(distances, FAR, SCRIPTED_LIDS);
    distances[home->ports[0].lid] = 0;
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (const struct scripted_node *node = fabric->nodes; node; node = node->next) {
            for (unsigned i = 1; node->type == NODE_SWITCH && i <= node->port_count; i++) {
                const struct scripted_node *peer = node->ports[i].peer;

                if (peer && distances[peer->ports[0].lid] + 1 < distances[node->ports[0].lid]) {
                    distances[node->ports[0].lid] = distances[peer->ports[0].lid] + 1;
                    has_moved = true;
                }
            }
        }
    }
}

static uint8_t choose_exit(const struct scripted_node *node, const uint8_t *distances, unsigned lid)
{
    uint8_t ways[UINT8_MAX];
    unsigned count = 0;

    for (uint8_t i = 1; i <= node->port_count; i++)
        if (node->ports[i].peer &&
            distances[node->ports[i].peer->ports[0].lid] < distances[node->ports[0].lid])
            ways[count++] = i;
    return count ? ways[lid % count] : EXIT_NONE;
}

static void route_to(struct scripted *fabric, const struct scripted_port *port)
{
    uint8_t distances[SCRIPTED_LIDS];

    measure(fabric, port->peer, distances);
    for (struct scripted_node *node = fabric->nodes; node; node = node->next)
        for (unsigned lid = port->lid; node->top && lid < port->lid + BIT(port->lmc); lid++)
            node->exits[lid] =
                node == port->peer ? port->peer_port : choose_exit(node, distances, lid);
}

void scripted_route(struct scripted *fabric)
{
    for (struct scripted_node *node = fabric->nodes; node; node = node->next) {
        node->top = node->type == NODE_SWITCH ? fabric->next_lid - 1 : 0;
        memset(node->exits, EXIT_NONE, sizeof(node->exits));
    }
    for (const struct scripted_node *node = fabric->nodes; node; node = node->next)
        for (unsigned i = 1; node->type != NODE_SWITCH && i <= node->port_count; i++)
            if (node->ports[i].peer && node->ports[i].peer->type == NODE_SWITCH)
                route_to(fabric, &node->ports[i]);
}

void scripted_roster_init(struct roster *roster, struct mad_ports *mad_ports, uint64_t now_ms)
{
    roster_init(roster, &routes_group, mad_ports);
    roster_configure(roster, 30 * MINUTE_MS, false, now_ms);
    routes_group.configure(roster, NULL);
}

static const struct snapshot *publish(struct roster *roster, uint64_t now_ms)
{
    struct snapshot *series = snapshot_new();

    roster_publish(roster, now_ms, series);
    snapshot_seal(series);
    return series;
}

const struct snapshot *scripted_read_routes(struct scripted *fabric, struct roster *roster,
                                            const struct topology *topology)
{
    roster_follow_fabric(roster, topology, fabric->now_ms);
    snapshot_release(publish(roster, fabric->now_ms));
    fabric->now_ms += SWEEP_MS;
    round_run(roster, &(struct round_order){.due_by_ms = fabric->now_ms});
    return publish(roster, fabric->now_ms);
}
