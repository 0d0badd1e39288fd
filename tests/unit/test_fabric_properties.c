/* What holds of any fabric. */
#include "tests/unit/property.h"
#include "tests/unit/sweep_rig.h"

enum { MOST_SWITCHES = 12, MOST_NODES = 64 };

static struct scripted_node *nodes[MOST_NODES]; /* the switches first */
static unsigned node_count;
static unsigned switch_count;
static unsigned cable_count;

/* 0 if there is none. */
static uint8_t free_port(const struct scripted_node *node, unsigned except)
{
    unsigned start = random_between(0, UINT8_MAX);

    for (unsigned i = 0; i < node->port_count; i++) {
        unsigned port = 1 + (start + i) % node->port_count;

        if (!node->ports[port].peer && port != except)
            return (uint8_t)port;
    }
    return 0;
}

/* To any of the first `choice` switches that has room, which may be the node itself. */
static bool plug_in(struct scripted_node *node, unsigned choice)
{
    unsigned start = random_between(0, choice);
    uint8_t port = free_port(node, 0);

    for (unsigned i = 0; port && i < choice; i++) {
        struct scripted_node *other = nodes[(start + i) % choice];
        uint8_t other_port = free_port(other, other == node ? port : 0);

        if (other_port) {
            scripted_link(node, port, other, other_port);
            cable_count++;
            return true;
        }
    }
    return false;
}

static unsigned count_free_ports(void)
{
    unsigned count = 0;

    for (unsigned i = 0; i < switch_count; i++)
        for (unsigned port = 1; port <= nodes[i]->port_count; port++)
            count += !nodes[i]->ports[port].peer;
    return count;
}

/* A tree of switches with adapters and routers, and then cables anywhere: loops, parallel cables,
 * a switch to itself, and an adapter's second port. A switch's state table may be forged. */
static void build_random_fabric(void)
{
    rig_begin();
    for (unsigned wanted = random_between(1, MOST_SWITCHES); switch_count < wanted;
         switch_count++) {
        uint8_t ports = (uint8_t)random_between(3, one_in(8) ? 254 : 16);

        nodes[node_count++] = scripted_add(rig.fabric, NODE_SWITCH, ports, "switch");
        nodes[switch_count]->state_table = random_between(TABLE_NONE, TABLE_BLIND_TO_DROPS);
        plug_in(nodes[switch_count], switch_count);
    }
    plug_in(nodes[node_count++] = rig.fabric->host, switch_count);
    for (unsigned left = random_between(0, 40); left > 0 && count_free_ports() > 0; left--) {
        nodes[node_count] = scripted_add(rig.fabric, one_in(10) ? NODE_ROUTER : NODE_ADAPTER,
                                         (uint8_t)random_between(1, 2), "node");
        plug_in(nodes[node_count++], switch_count);
    }
    for (unsigned left = random_between(0, 30); left > 0; left--)
        plug_in(nodes[random_between(0, one_in(2) ? switch_count - 1 : node_count - 1)],
                switch_count);
    scripted_set_master(rig.fabric, nodes[random_between(0, switch_count - 1)], 0);
}

/* So that a count that is stale, or another port's, shows. */
static void raise_counters(void)
{
    for (unsigned i = 0; i < node_count; i++)
        for (unsigned port = 1; port <= nodes[i]->port_count; port++)
            nodes[i]->ports[port].counters[PORT_SYMBOL_ERRORS] += random_between(1, 1000);
}

static unsigned losses_left;

/* A first sweep, two steady ones and a full one. */
static void assert_discovered_exactly(unsigned losses_per_sweep)
{
    for (unsigned round = 0; round < 4; round++) {
        losses_left = losses_per_sweep;
        raise_counters();
        (round < 3 ? sweep : full_sweep)();
        assert_all_well();
        ck_assert_uint_eq(count_rows(&node_schema, NODE_INFO, 1), node_count);
        ck_assert_int_eq(subnet_value(SUBNET_SWITCHES), switch_count);
        ck_assert_int_eq(subnet_value(SUBNET_LINKS_UP), cable_count);
        ck_assert_int_eq(subnet_value(SUBNET_MASTERS), 1);
    }
}

PROPERTY(a_random_fabric_is_discovered_exactly)
{
    build_random_fabric();
    assert_discovered_exactly(0);
}

static struct mad_transport reliable;

/* Replies overtake each other, and some come twice. */
static int send_unreliably(struct mad_transport *self, const struct mad_address *to,
                           const uint8_t mad[MAD_SIZE], unsigned attempt_ms, unsigned attempts)
{
    bool is_lost = losses_left > 0 && one_in(40);

    losses_left -= is_lost;
    rig.fabric->latency_ms = random_between(0, 50);
    rig.fabric->repeats_replies = one_in(10);
    for (unsigned i = 0; i < node_count; i++)
        nodes[i]->lose_next = is_lost;
    return reliable.send(self, to, mad, attempt_ms, attempts);
}

/* With fewer losses than a request has attempts, nobody may be taken for silent. */
PROPERTY(lost_and_reordered_replies_change_nothing)
{
    build_random_fabric();
    reliable = rig.fabric->doors[0].transport;
    rig.fabric->doors[0].transport.send = send_unreliably;
    rig.fabric->losses = random_between(0, LOSSES_KINDS - 1);
    assert_discovered_exactly(MAD_ATTEMPTS - 1);
}

/* As the daemon does between sweeps. */
static void follow_changes(void)
{
    if (knock())
        sweep_changes();
    for (unsigned polls = 0; sweeper_poll(rig.sweeper, NULL); polls++) {
        ck_assert_uint_lt(polls, switch_count + 1);
        sweep_changes();
    }
}

/* NULL if there is none. Ours keeps its cables, so that the fabric stays in sight. */
static struct scripted_node *random_host(void)
{
    return node_count > switch_count + 1 ? nodes[random_between(switch_count + 1, node_count - 1)]
                                         : NULL;
}

static uint8_t cabled_port(const struct scripted_node *host)
{
    return host->ports[1].peer ? 1 : 2;
}

/* Without errors, which would have every adapter visited. */
static void carry_traffic(void)
{
    for (unsigned i = 0; i < node_count; i++)
        for (unsigned port = 1; port <= nodes[i]->port_count; port++)
            nodes[i]->ports[port].counters[PORT_TRANSMIT_PACKETS] += random_between(0, 1000);
}

/* The upper half of a count of packets says whose it is. */
static void assert_no_count_is_misplaced(void)
{
    for (unsigned i = 0; i < node_count; i++) {
        for (unsigned port = 1; port <= nodes[i]->port_count; port++) {
            int64_t count = end_value(nodes[i], port, PORT_TRANSMIT_PACKETS);
            uint64_t own = nodes[i]->ports[port].counters[PORT_TRANSMIT_PACKETS];

            if (count != ABSENT)
                ck_assert_uint_eq((uint64_t)count >> 32, own >> 32);
        }
    }
}

static void pull_and_plug(struct scripted_node *host)
{
    const struct scripted_port cable = host->ports[cabled_port(host)];
    uint8_t port = cabled_port(host);

    cable.peer->ports[cable.peer_port].counters[PORT_LINK_DOWNED]++;
    scripted_unlink(host, port);
    follow_changes();
    if (cable.peer->state_table > TABLE_TRUE)
        sweep();
    ck_assert_int_eq(end_value(cable.peer, cable.peer_port, PORT_STATE), LINK_DOWN);
    scripted_link(host, port, cable.peer, cable.peer_port);
    follow_changes();
    if (cable.peer->state_table > TABLE_TRUE)
        full_sweep();
    ck_assert_int_eq(end_value(host, port, PORT_STATE), LINK_ACTIVE);
}

static void hang_and_recover(struct scripted_node *host)
{
    host->silent = true;
    sweep();
    follow_changes();
    ck_assert_int_eq(node_value(host, NODE_RESPONSIVE), 0);
    host->silent = false;
    follow_changes();
    ck_assert_int_eq(node_value(host, NODE_RESPONSIVE), 1);
}

static void swap_lids(struct scripted_node *host)
{
    struct scripted_node *other = random_host();
    uint16_t lid = host->ports[cabled_port(host)].lid;

    host->ports[cabled_port(host)].lid = other->ports[cabled_port(other)].lid;
    other->ports[cabled_port(other)].lid = lid;
}

PROPERTY(polls_and_knocks_follow_the_fabric_and_no_count_lands_on_another_port)
{
    static void (*const incidents[])(struct scripted_node *) = {pull_and_plug, hang_and_recover,
                                                                swap_lids};

    build_random_fabric();
    for (uint64_t i = 0; i < node_count; i++)
        for (unsigned port = 1; port <= nodes[i]->port_count; port++)
            nodes[i]->ports[port].counters[PORT_TRANSMIT_PACKETS] = (i * UINT8_MAX + port) << 32;
    full_sweep();
    for (unsigned round = 0; round < 6 && random_host(); round++) {
        incidents[random_between(0, COUNT_OF(incidents) - 1)](random_host());
        assert_no_count_is_misplaced();
        for (unsigned sweeps = random_between(1, 3); sweeps > 0; sweeps--) {
            carry_traffic();
            sweep();
            assert_no_count_is_misplaced();
        }
        assert_all_well();
    }
    ck_assert_uint_le(rig.fabric->most_smps_at_a_node, MAD_SMPS_PER_NODE);
}

struct claims {
    unsigned of_node[MOST_NODES];
    unsigned of_port[MOST_NODES][UINT8_MAX];
};

/* A shard has both ends of a cable with their counters, or neither. */
static void add_claims(struct claims *claims)
{
    for (unsigned i = 0; i < node_count; i++) {
        claims->of_node[i] += node_value(nodes[i], NODE_INFO) == 1;
        for (unsigned port = 1; port <= nodes[i]->port_count; port++) {
            const struct scripted_port *own = &nodes[i]->ports[port];

            if (end_value(nodes[i], port, PORT_INFO) == ABSENT)
                continue;
            claims->of_port[i][port]++;
            ck_assert_ptr_nonnull(own->peer);
            ck_assert_int_eq(end_value(own->peer, own->peer_port, PORT_STATE), LINK_ACTIVE);
            ck_assert_int_eq(end_value(nodes[i], port, PORT_SYMBOL_ERRORS),
                             (int64_t)own->counters[PORT_SYMBOL_ERRORS]);
        }
    }
}

PROPERTY(shards_partition_the_fabric)
{
    enum { SWEEPS = 2 };
    static struct claims claims;
    unsigned count = random_between(2, 7);
    char shard[] = {'0', '/', (char)('0' + count), '\0'};
    unsigned subnets = 0;

    build_random_fabric();
    rig.config.shard = shard;
    for (; shard[0] < shard[2]; shard[0]++) {
        rig_restart();
        for (unsigned round = 0; round < SWEEPS; round++) {
            raise_counters();
            sweep();
            add_claims(&claims);
        }
        subnets += count_rows(&subnet_schema, SUBNET_INFO, 1);
    }
    rig.config.shard = "";
    ck_assert_uint_eq(subnets, 1);
    for (unsigned i = 0; i < node_count; i++) {
        ck_assert_uint_eq(claims.of_node[i], SWEEPS);
        for (unsigned port = 1; port <= nodes[i]->port_count; port++)
            ck_assert_uint_eq(claims.of_port[i][port], nodes[i]->ports[port].peer ? SWEEPS : 0);
    }
}
