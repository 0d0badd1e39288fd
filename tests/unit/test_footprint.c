/* Footprints against walks of every pair, on random fabrics. */
#include "collectors/base/mem.h"
#include "collectors/fabric/footprint.h"
#include "collectors/fabric/routes.h"
#include "tests/unit/property.h"
#include "tests/unit/scripted_routes.h"
#include "tests/unit/sweep_rig.h"

enum { MOST_SWITCHES = 7, ADAPTERS = 12, PORTS = 24, MOST_NODES = 32, FAR = 100 };

static struct {
    unsigned switches;
    struct topology topology; /* the sweep's, with the test's own tables */
    struct forwarding_table *tables[MOST_SWITCHES];
    struct hosts hosts;
    struct footprint *footprint;
    struct hosts chosen;
    bool expected[MOST_SWITCHES * PORTS + ADAPTERS];
} trial;

static uint8_t free_port(const struct scripted_node *node)
{
    uint8_t port = 1;

    while (node->ports[port].peer)
        port++;
    return port;
}

static struct scripted_node *any_switch(void)
{
    return rig.leaves[random_between(0, trial.switches - 1)];
}

static void join(struct scripted_node *one, struct scripted_node *other)
{
    if (one != other)
        scripted_link(one, free_port(one), other, free_port(other));
}

/* A ring with some chords. Some hosts have two adapters. */
static void build(void)
{
    rig_begin();
    trial.switches = random_between(3, MOST_SWITCHES);
    for (unsigned i = 0; i < trial.switches; i++)
        rig.leaves[i] = scripted_add(rig.fabric, NODE_SWITCH, PORTS, "switch");
    for (unsigned i = 0; i < trial.switches; i++)
        join(rig.leaves[i], rig.leaves[(i + 1) % trial.switches]);
    for (unsigned chords = random_between(0, 3); chords > 0; chords--)
        join(any_switch(), any_switch());
    for (unsigned i = 0; i < ADAPTERS; i++) {
        rig.hosts[i] = i ? scripted_add(rig.fabric, NODE_ADAPTER, 1, "") : rig.fabric->host;
        snprintf(rig.hosts[i]->description, 65, "n%u mlx5_%u", i * 2 / 3, i);
        rig.hosts[i]->ports[1].lid = (uint16_t)(32 + 8 * i);
        rig.hosts[i]->ports[1].lmc = (uint8_t)random_between(0, 2);
        join(rig.hosts[i], any_switch());
    }
    rig.fabric->next_lid = 32 + 8 * ADAPTERS;
    scripted_set_master(rig.fabric, rig.hosts[1], 1);
    scripted_route(rig.fabric);
    sweep();
}

static void take_topology(bool with_tables)
{
    memcpy(&trial.topology, rig.topology, sizeof(trial.topology));
    for (unsigned i = 0; with_tables && i < trial.switches; i++) {
        trial.tables[i] = forwarding_table_new(rig.leaves[i]->guid, SCRIPTED_LIDS - 1);
        memcpy(trial.tables[i]->exits, rig.leaves[i]->exits, SCRIPTED_LIDS);
    }
    if (with_tables)
        trial.topology.routes =
            routes_new((const struct forwarding_table **)trial.tables, trial.switches);
    trial.hosts = hosts_of(&trial.topology);
    trial.footprint = footprint_new(&trial.topology);
    trial.chosen.adapters = mem_alloc(ADAPTERS, sizeof(struct host_adapter));
}

static void cover_some(void)
{
    trial.chosen.count = 0;
    for (size_t i = 0; i < trial.hosts.count; i++)
        if (one_in(3))
            trial.chosen.adapters[trial.chosen.count++] = trial.hosts.adapters[i];
    footprint_cover(trial.footprint, &trial.chosen);
    memset(trial.expected, 0, sizeof(trial.expected));
}

static void expect(const struct topology_port *exit)
{
    trial.expected[exit - trial.topology.ports] = true;
}

static void for_each_pair(void (*visit)(const struct topology_port *, const struct topology_port *))
{
    for (size_t i = 0; i < trial.chosen.count; i++) {
        const struct host_adapter *from = &trial.chosen.adapters[i];

        expect(from->node->ports);
        expect(from->node->ports->peer);
        for (size_t j = 0; j < trial.chosen.count; j++)
            if (strcmp(from->host, trial.chosen.adapters[j].host) != 0)
                visit(from->node->ports, trial.chosen.adapters[j].node->ports);
    }
}

static void assert_exits(enum use least)
{
    size_t listed = 0;

    for (size_t i = 0; i < trial.topology.port_count; i++) {
        const struct topology_port *port = &trial.topology.ports[i];
        enum use use = footprint_exit_use(trial.footprint, port);

        ck_assert_int_eq(use >= least, trial.expected[i]);
        ck_assert_int_ge(footprint_node_use(trial.footprint, port->node), use);
        listed += use != USE_NONE;
    }
    ck_assert_uint_eq(trial.footprint->exit_count, listed);
}

static void expect_routes(const struct topology_port *from, const struct topology_port *to)
{
    for (unsigned i = 0; i < BIT(to->lmc); i++) {
        struct route route;

        route_follow(trial.topology.routes, from, (uint16_t)(to->lid + i), &route);
        for (size_t hop = 0; hop < route.count; hop++)
            expect(route.exits[hop]);
    }
}

static unsigned distances[MOST_NODES][MOST_NODES];
static bool counts_down_links;

#define DISTANCE(from, to) distances[(from)-trial.topology.nodes][(to)-trial.topology.nodes]

static bool is_trunk(const struct topology_port *port)
{
    return port_is_on_switch(port) && port_is_on_switch(port->peer) &&
           (counts_down_links || port_is_up(port));
}

/* By Floyd and Warshall. */
static void measure(bool with_down_links)
{
    counts_down_links = with_down_links;
    for (unsigned i = 0; i < MOST_NODES; i++)
        for (unsigned j = 0; j < MOST_NODES; j++)
            distances[i][j] = i == j ? 0 : FAR;
    for (size_t i = 0; i < trial.topology.port_count; i++)
        if (is_trunk(&trial.topology.ports[i]))
            DISTANCE(trial.topology.ports[i].node, trial.topology.ports[i].peer->node) = 1;
    for (unsigned via = 0; via < MOST_NODES; via++)
        for (unsigned i = 0; i < MOST_NODES; i++)
            for (unsigned j = 0; j < MOST_NODES; j++)
                distances[i][j] = MIN(distances[i][j], distances[i][via] + distances[via][j]);
}

static void expect_shortest(const struct topology_port *from, const struct topology_port *to)
{
    for (size_t i = 0; i < trial.topology.port_count; i++) {
        const struct topology_port *port = &trial.topology.ports[i];

        if (is_trunk(port) && DISTANCE(from->peer->node, port->node) + 1 +
                                      DISTANCE(port->peer->node, to->peer->node) ==
                                  DISTANCE(from->peer->node, to->peer->node))
            expect(port);
    }
}

PROPERTY(a_footprint_has_the_exits_of_every_pairs_routes_even_where_those_are_broken)
{
    build();
    for (unsigned faults = random_between(0, 2) * 8; faults > 0; faults--)
        any_switch()->exits[32 + 8 * random_between(0, ADAPTERS - 1)] =
            one_in(5) ? EXIT_NONE : (uint8_t)random_between(0, 6);
    take_topology(true);
    for (unsigned jobs = 0; jobs < 10; jobs++) {
        cover_some();
        for_each_pair(expect_routes);
        assert_exits(USE_ROUTED);
        assert_exits(USE_CONCEIVABLE);
        ck_assert_int_le(trial.footprint->basis, BASIS_TABLES);
    }
}

PROPERTY(without_tables_the_shortest_paths_count_and_widening_adds_those_over_a_down_link)
{
    build();
    scripted_unlink(rig.leaves[0], 1);
    sweep();
    take_topology(false);
    for (unsigned jobs = 0; jobs < 5; jobs++) {
        cover_some();
        footprint_widen(trial.footprint);
        measure(false);
        for_each_pair(expect_shortest);
        assert_exits(USE_POSSIBLE);
        measure(true);
        for_each_pair(expect_shortest);
        assert_exits(USE_CONCEIVABLE);
    }
    footprint_cover_list(trial.footprint, &trial.hosts, "n[0-7],elsewhere");
    ck_assert_int_eq(trial.footprint->basis, BASIS_NO_TABLES);
}

PROPERTY(where_routing_is_adaptive_or_tables_are_unread_the_shortest_paths_count)
{
    bool is_adaptive = one_in(2);

    build();
    take_topology(true);
    for (unsigned i = 0; i < trial.switches; i++) {
        trial.tables[i]->is_adaptive = is_adaptive;
        if (!is_adaptive)
            memset(trial.tables[i]->exits, EXIT_UNREAD, SCRIPTED_LIDS);
    }
    measure(false);
    cover_some();
    for_each_pair(expect_shortest);
    assert_exits(USE_POSSIBLE);
    footprint_cover_list(trial.footprint, &trial.hosts, "n[0-7]");
    ck_assert_int_eq(trial.footprint->basis, is_adaptive ? BASIS_ADAPTIVE : BASIS_UNREAD);
}

PROPERTY(a_focus_keeps_what_is_wanted_and_searches_no_further)
{
    bool wanted[COUNT_OF(trial.expected)] = {0};

    build();
    take_topology(false);

    const struct topology_port *ports = trial.topology.ports;
    const struct topology_node *node = topology_find_node(&trial.topology, any_switch()->guid);
    struct footprint *focused = footprint_new(&trial.topology);
    for (size_t i = 0; i < trial.topology.port_count; i++)
        wanted[i] = ports[i].node == node || one_in(8);
    footprint_focus(focused, wanted);
    for (unsigned jobs = 0; jobs < 10; jobs++) {
        cover_some();
        footprint_cover(focused, &trial.chosen);
        ck_assert_int_eq(footprint_node_use(focused, node),
                         footprint_node_use(trial.footprint, node));
        for (size_t i = 0; i < trial.topology.port_count; i++) {
            enum use use = footprint_exit_use(trial.footprint, &ports[i]);
            bool is_wanted = wanted[i] || (ports[i].peer && wanted[ports[i].peer - ports]);

            ck_assert_int_eq(footprint_exit_use(focused, &ports[i]),
                             is_wanted || use == USE_OWN ? use : USE_NONE);
        }
    }
    footprint_free(focused);
}

TEST(one_host_uses_only_its_own_cables_and_a_malformed_list_nothing)
{
    property_seed(1);
    build();
    take_topology(false);
    footprint_cover_list(trial.footprint, &trial.hosts, "N0.example.org");
    footprint_widen(trial.footprint);
    ck_assert_uint_eq(trial.footprint->exit_count, 4);
    ck_assert_int_eq(trial.footprint->basis, BASIS_CABLES);
    footprint_cover_list(trial.footprint, &trial.hosts, "n0,n[1-");
    ck_assert_uint_eq(trial.footprint->exit_count + trial.footprint->node_count, 0);
}
