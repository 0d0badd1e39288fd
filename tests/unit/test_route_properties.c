/* The collector against a walk of every pair, on random fabrics with random faults. */
#include "tests/unit/property.h"
#include "tests/unit/routes_rig.h"

enum { MOST_SWITCHES = 7, MOST_HOSTS = 12, PORTS = 16, CHANNELS = MOST_SWITCHES * (PORTS + 1) };

static struct {
    unsigned switches;
    unsigned hosts;
    unsigned unreachable;
    bool uses[CHANNELS][SCRIPTED_LIDS];
    bool waits_for[CHANNELS][CHANNELS];
} walked;

/* 0 if there is none. */
static uint8_t free_port(const struct scripted_node *node)
{
    for (unsigned port = 1; port <= PORTS; port++)
        if (!node->ports[port].peer)
            return (uint8_t)port;
    return 0;
}

static void join(struct scripted_node *one, struct scripted_node *other)
{
    if (one != other && free_port(one) && free_port(other))
        scripted_link(one, free_port(one), other, free_port(other));
}

/* A ring with some chords. */
static void build(void)
{
    rig_begin();
    walked.switches = random_between(2, MOST_SWITCHES);
    walked.hosts = random_between(2, MOST_HOSTS);
    for (unsigned i = 0; i < walked.switches; i++)
        rig.leaves[i] = scripted_add(rig.fabric, NODE_SWITCH, PORTS, "switch");
    for (unsigned i = 0; i < walked.hosts; i++) {
        struct scripted_node *home =
            rig.leaves[i < walked.switches ? i : random_between(0, walked.switches - 1)];

        rig.hosts[i] = i ? scripted_add(rig.fabric, NODE_ADAPTER, 1, "host") : rig.fabric->host;
        rig.hosts[i]->ports[1].lid = (uint16_t)(32 + 8 * i);
        rig.hosts[i]->ports[1].lmc = (uint8_t)random_between(0, 2);
        scripted_link(home, free_port(home), rig.hosts[i], 1);
    }
    for (unsigned i = 0; i < walked.switches; i++)
        join(rig.leaves[i], rig.leaves[(i + 1) % walked.switches]);
    for (unsigned chords = random_between(0, 2); chords > 0; chords--)
        join(rig.leaves[0], rig.leaves[random_between(1, walked.switches - 1)]);
    rig.fabric->next_lid = (uint16_t)(32 + 8 * walked.hosts);
    scripted_set_master(rig.fabric, rig.hosts[1], 1);
    scripted_route(rig.fabric);
    for (unsigned faults = random_between(0, 3) * 4; faults > 0; faults--) {
        uint8_t *exits = rig.leaves[random_between(0, walked.switches - 1)]->exits;
        unsigned lid = 32 + 8 * random_between(0, walked.hosts - 1) + one_in(3);

        exits[lid] = one_in(5) ? EXIT_NONE : (uint8_t)random_between(0, one_in(5) ? 253 : 6);
    }
}

static unsigned channel_of(const struct scripted_node *node, unsigned port)
{
    unsigned index = 0;

    while (rig.leaves[index] != node)
        index++;
    return index * (PORTS + 1) + port;
}

static bool arrives(const struct scripted_node *from, const struct scripted_node *to, unsigned lid)
{
    const struct scripted_node *at = from->ports[1].peer;
    unsigned path[MOST_SWITCHES + 1];
    unsigned length = 0;

    while (at && at->type == NODE_SWITCH && length <= MOST_SWITCHES && at->exits[lid] <= PORTS) {
        path[length] = channel_of(at, at->exits[lid]);
        walked.uses[path[length++]][lid] = true;
        at = at->ports[at->exits[lid]].peer;
    }
    for (unsigned i = 1; at == to && i < length; i++)
        walked.waits_for[path[i - 1]][path[i]] = true;
    return at == to;
}

static void walk_pair(const struct scripted_node *from, const struct scripted_node *to)
{
    bool all_arrive = true;

    for (unsigned i = 0; i < BIT(to->ports[1].lmc); i++)
        all_arrive &= arrives(from, to, to->ports[1].lid + i);
    walked.unreachable += !all_arrive;
}

/* By the transitive closure. */
static bool has_cycle(void)
{
    for (unsigned via = 0; via < CHANNELS; via++)
        for (unsigned i = 0; i < CHANNELS; i++)
            for (unsigned j = 0; walked.waits_for[i][via] && j < CHANNELS; j++)
                walked.waits_for[i][j] |= walked.waits_for[via][j];
    for (unsigned i = 0; i < CHANNELS; i++)
        if (walked.waits_for[i][i])
            return true;
    return false;
}

static void assert_loads(const struct scripted_node *node)
{
    for (unsigned port = 1; port <= PORTS; port++) {
        int64_t routes = 0;

        for (unsigned lid = 0; lid < SCRIPTED_LIDS; lid++)
            routes += walked.uses[channel_of(node, port)][lid];
        ck_assert_int_eq(port_routes(node, port), node->ports[port].peer ? routes : ABSENT);
    }
}

PROPERTY(pairs_loads_and_credit_loops_are_those_of_a_naive_walk)
{
    int64_t blamed = 0;

    build();
    for (unsigned i = 0; i < walked.hosts; i++)
        for (unsigned j = 0; j < walked.hosts; j++)
            if (i != j)
                walk_pair(rig.hosts[i], rig.hosts[j]);
    routes_begin();
    pass_sweeps(2 * SWEEPS_IN_MINUTE);
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), walked.unreachable);
    ck_assert_int_eq(pairs_value(PAIRS_UNKNOWN), 0);
    ck_assert_uint_eq(count_firing("CreditLoop"), has_cycle());
    for (unsigned i = 0; i < walked.switches; i++) {
        assert_loads(rig.leaves[i]);
        blamed += routing_value(rig.leaves[i], ROUTING_PAIRS_CUT);
    }
    ck_assert_int_eq(blamed, walked.unreachable);
}
