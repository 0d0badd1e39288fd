/* What a steady sweep leaves unasked, and what makes it ask after all. */
#include "collectors/base/clock.h"
#include "tests/unit/alert_rig.h"

enum { LEAVES = 4, SPINES = 4, HOSTS_PER_LEAF = 8, HOSTS = LEAVES * HOSTS_PER_LEAF, ROTATION = 16 };
enum { NARROW = 1 };

static unsigned count_smps(void)
{
    unsigned count = 0;

    for (size_t i = 0; i < COUNT_OF(rig.fabric->by_attribute[1]); i++)
        count += rig.fabric->by_attribute[1][i];
    return count;
}

static void give_tables(enum scripted_table table)
{
    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next)
        node->state_table = node->type == NODE_SWITCH ? table : TABLE_NONE;
}

static void build(enum scripted_table table)
{
    rig_build(LEAVES, SPINES, HOSTS_PER_LEAF);
    give_tables(table);
    alerts_begin();
    full_sweep();
    settle();
}

static int64_t count_trusted_tables(void)
{
    return (int64_t)table_value(snapshot_table(rig.view, &sweep_schema), 0, SWEEP_STATE_TABLES);
}

static void swap_lids(unsigned one, unsigned other)
{
    uint16_t lid = rig.hosts[one]->ports[1].lid;

    rig.hosts[one]->ports[1].lid = rig.hosts[other]->ports[1].lid;
    rig.hosts[other]->ports[1].lid = lid;
}

static uint64_t *packets_of(unsigned host)
{
    return &rig.hosts[host]->ports[1].counters[PORT_TRANSMIT_PACKETS];
}

static void assert_own_packets(void)
{
    for (unsigned host = 0; host < HOSTS; host++)
        ck_assert_int_eq(end_value(rig.hosts[host], 1, PORT_TRANSMIT_PACKETS),
                         (int64_t)*packets_of(host));
}

TEST_TIMES(a_steady_sweep_keeps_to_its_share_of_smps, 2)
{
    enum { SWITCHES = 64 + 32, CABLES = 4096, FREE_PORTS = 2 * 64, OWN_PORT_AND_MANAGER = 5 };
    unsigned smps = 0;

    rig_build(64, 32, 32);
    give_tables(_i ? TABLE_TRUE : TABLE_NONE);
    full_sweep();
    sweep();
    for (int round = 0; round < 2; round++) {
        sweep();
        smps = MAX(smps, count_smps());
    }
    if (_i)
        ck_assert_uint_le(smps, 4 * SWITCHES + OWN_PORT_AND_MANAGER +
                                    (2 * CABLES + FREE_PORTS) / ROTATION * 11 / 10);
    else
        ck_assert_uint_le(smps, CABLES * 115 / 100 + FREE_PORTS);
    ck_assert_uint_eq(rig.fabric->most_smps_at_a_node, MAD_SMPS_PER_NODE);
    ck_assert_uint_eq(rig.fabric->most_smps_in_flight, MAD_SMP_WINDOW);
    assert_all_well();
}

TEST(parallel_cables_bring_no_switch_more_than_two_smps)
{
    rig_build(1, 1, 2);

    struct scripted_node *one = scripted_add(rig.fabric, NODE_SWITCH, 17, "one");
    struct scripted_node *other = scripted_add(rig.fabric, NODE_SWITCH, 16, "other");
    scripted_link(rig.leaves[0], 4, one, 17);
    for (uint8_t port = 1; port <= 16; port++)
        scripted_link(one, port, other, port);
    other->extra_latency_ms = 10;
    full_sweep();
    full_sweep();
    ck_assert_uint_eq(rig.fabric->most_smps_at_a_node, MAD_SMPS_PER_NODE);
    assert_all_well();
}

static void restart_the_master(void)
{
    rig.hosts[1]->ports[1].sm.activity = 0;
}

static void let_the_master_ask_every_port(void)
{
    rig.hosts[1]->ports[1].sm.activity += 4 * HOSTS;
}

static void stop_the_master(void)
{
    rig.hosts[1]->ports[1].has_sm = false;
}

static void move_the_master(void)
{
    stop_the_master();
    scripted_set_master(rig.fabric, rig.hosts[2], 1);
}

static void clear_a_switch_port(void)
{
    rig.spines[0]->ports[1].counters[PORT_TRANSMIT_PACKETS] = 0;
}

static void outrun_a_link(void)
{
    rig.hosts[3]->ports[1].counters[PORT_RECEIVE_BYTES] += (uint64_t)1e15;
}

static void give_a_switch_another_lid(void)
{
    rig.spines[1]->ports[0].lid = rig.fabric->next_lid;
}

static void (*const signs[])(void) = {
    let_the_master_ask_every_port, restart_the_master, stop_the_master,          move_the_master,
    clear_a_switch_port,           outrun_a_link,      give_a_switch_another_lid};

/* The swapped counters both rise by a little, so only the sign can give the swap away. */
TEST_TIMES(each_sign_that_lids_may_have_moved_has_all_confirmed, COUNT_OF(signs))
{
    build(TABLE_TRUE);
    rig.spines[0]->ports[1].counters[PORT_TRANSMIT_PACKETS] = 1;
    sweep();

    unsigned asked[HOSTS];
    for (unsigned host = 0; host < HOSTS; host++)
        asked[host] = rig.hosts[host]->asked;
    signs[_i]();
    sweep();
    for (unsigned host = 2; host < HOSTS; host++)
        ck_assert_uint_ge(rig.hosts[host]->asked, asked[host] + 3);

    /* A manager may give LIDs out only after it was seen. */
    swap_lids(4, 5);
    *packets_of(4) = 5;
    *packets_of(5) = 6;
    sweep();
    assert_own_packets();
}

TEST(a_swap_of_lids_shows_in_the_counters_themselves)
{
    build(TABLE_TRUE);
    for (unsigned host = 0; host < HOSTS; host++)
        *packets_of(host) = 100 + host;
    settle();
    for (unsigned host = 2; host + 1 < HOSTS; host++) {
        swap_lids(host, host + 1);
        sweep();
        assert_own_packets();
        settle();
    }
    ck_assert_uint_eq(count_rows(&end_schema, PORT_CLEARS, 1), 0);
}

/* Nothing falls, and nothing rises fast. */
TEST(errors_are_never_put_down_to_a_port_on_trust)
{
    build(TABLE_TRUE);
    for (unsigned host = 2; host + 1 < HOSTS; host += 2) {
        swap_lids(host, host + 1);
        rig.hosts[host]->ports[1].counters[PORT_SYMBOL_ERRORS] = 7;
        sweep();
        assert_all_well();
        settle();
    }
}

TEST(a_swap_of_cables_is_found_at_once_where_the_count_of_downs_is_full)
{
    build(TABLE_NONE);
    for (unsigned leaf = 1; leaf < LEAVES; leaf++) {
        struct scripted_node **hosts = &rig.hosts[(size_t)leaf * HOSTS_PER_LEAF];

        rig.leaves[leaf]->ports[1].counters[PORT_LINK_DOWNED] = 255;
        rig.leaves[leaf]->ports[2].counters[PORT_LINK_DOWNED] = 255;
        settle();
        scripted_link(rig.leaves[leaf], 1, hosts[1], 1);
        scripted_link(rig.leaves[leaf], 2, hosts[0], 1);
        sweep();
        ck_assert_int_eq(end_value(rig.leaves[leaf], 1, PORT_CABLING_CHANGED), 1);
    }
}

TEST(without_counts_of_bytes_every_adapter_is_asked)
{
    rig_build(LEAVES, SPINES, HOSTS_PER_LEAF);
    names_fini(&rig.config.counters);
    names_add(&rig.config.counters, "symbol_errors", 0);
    for (int round = 0; round < 3; round++)
        sweep();
    ck_assert_uint_ge(rig.fabric->by_attribute[1][SMP_PORT_INFO], 2 * HOSTS + LEAVES * SPINES);
}

TEST(what_leaves_no_sign_is_found_within_a_rotation)
{
    build(TABLE_TRUE);
    rig.leaves[1]->ports[2].link.width[0] = rig.hosts[9]->ports[1].link.width[0] = NARROW;
    rig.leaves[2]->ports[9].link.width[0] = rig.spines[0]->ports[3].link.width[0] = NARROW;
    rig.hosts[20]->m_key = 5;
    for (int round = 0; round < ROTATION; round++) {
        sweep();
        ck_assert_int_eq(end_value(rig.leaves[2], 9, PORT_LANES),
                         end_value(rig.spines[0], 3, PORT_LANES));
        ck_assert_int_eq(end_value(rig.leaves[1], 2, PORT_LANES),
                         end_value(rig.hosts[9], 1, PORT_LANES));
    }
    ck_assert_uint_eq(count_firing("LinkDegraded"), 2);
    ck_assert_int_eq(node_value(rig.hosts[20], NODE_RESPONSIVE), 0);
}

/* It went down, it recovered, or its count of downs is stuck at the ceiling. */
TEST_TIMES(a_link_that_has_retrained_shows_its_new_rate_at_once, 3)
{
    build(TABLE_TRUE);
    for (unsigned leaf = 0; leaf < LEAVES; leaf++) {
        struct scripted_port *port = &rig.leaves[leaf]->ports[HOSTS_PER_LEAF + 2];

        port->counters[PORT_LINK_DOWNED] = _i == 2 ? 255 : 0;
        sweep();
        port->counters[_i == 1 ? PORT_LINK_ERROR_RECOVERIES : PORT_LINK_DOWNED]++;
        port->link.width[0] = rig.spines[1]->ports[leaf + 1].link.width[0] = NARROW;
        sweep();
        ck_assert_int_eq(end_value(rig.leaves[leaf], HOSTS_PER_LEAF + 2, PORT_LANES), 1);
        ck_assert_int_eq(end_value(rig.spines[1], leaf + 1, PORT_LANES), 1);
    }
}

TEST(a_table_that_disagrees_at_a_full_walk_or_is_refused_is_not_used)
{
    build(TABLE_TRUE);
    ck_assert_int_eq(count_trusted_tables(), LEAVES + SPINES);
    rig.leaves[1]->state_table = TABLE_SWAPPED;
    rig.leaves[2]->refused_attribute = rig.leaves[3]->ignored_attribute = SMP_PORT_STATE_TABLE;
    scripted_unlink(rig.leaves[1], 3);
    full_sweep();
    sweep();
    ck_assert_int_eq(count_trusted_tables(), LEAVES + SPINES - 3);
    ck_assert_uint_eq(rig.fabric->by_attribute[1][SMP_PORT_STATE_TABLE], LEAVES + SPINES - 3);
    ck_assert_uint_eq(count_faults(), 1);
    give_tables(TABLE_TRUE);
    rig.leaves[2]->refused_attribute = rig.leaves[3]->ignored_attribute = 0;
    full_sweep();
    ck_assert_int_eq(count_trusted_tables(), LEAVES + SPINES);
}

/* Both agree with PortInfo for as long as all ports are up. */
TEST_TIMES(a_table_that_lies_hides_no_pulled_cable, 2)
{
    build(TABLE_TRUE);
    rig.spines[2]->state_table = rig.leaves[3]->state_table =
        _i ? TABLE_SWAPPED : TABLE_BLIND_TO_DROPS;
    rig.spines[2]->ports[3].counters[PORT_LINK_DOWNED]++;
    rig.leaves[3]->ports[4].counters[PORT_LINK_DOWNED]++;
    scripted_unlink(rig.spines[2], 3);
    scripted_unlink(rig.leaves[3], 4);
    sweep();
    ck_assert_int_eq(subnet_value(SUBNET_LINKS_DOWN), 2);
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 0), 0);
    ck_assert_int_eq(count_trusted_tables(), LEAVES + SPINES - 2);
}

TEST(a_switch_of_more_than_127_ports_has_two_blocks)
{
    rig_build(1, 1, 140);
    give_tables(TABLE_TRUE);
    full_sweep();
    sweep();
    scripted_unlink(rig.leaves[0], 128);
    ck_assert(sweeper_poll(rig.sweeper, NULL));
    sweep_changes();
    ck_assert_int_eq(end_value(rig.leaves[0], 128, PORT_STATE), LINK_DOWN);
    ck_assert_int_eq(subnet_value(SUBNET_LINKS_DOWN), 1);
    ck_assert_int_eq(count_trusted_tables(), 2);
}

TEST_TIMES(the_poll_finds_every_pulled_cable_without_waiting_for_what_lies_behind_it, 2)
{
    build(_i ? TABLE_TRUE : TABLE_NONE);
    for (unsigned leaf = 0; leaf < LEAVES; leaf++) {
        for (uint8_t port = HOSTS_PER_LEAF + SPINES; port >= 2; port--) {
            struct scripted_port cable = rig.leaves[leaf]->ports[port];

            ck_assert(!sweeper_poll(rig.sweeper, NULL));
            scripted_unlink(rig.leaves[leaf], port);

            uint64_t started_ms = rig.fabric->now_ms;
            ck_assert(sweeper_poll(rig.sweeper, NULL));
            ck_assert_uint_lt(rig.fabric->now_ms - started_ms, MAD_USUAL_TIMEOUT_MS / 10);
            sweep_changes();
            ck_assert_int_eq(subnet_value(SUBNET_LINKS_DOWN), 1);
            scripted_link(rig.leaves[leaf], port, cable.peer, cable.peer_port);
            ck_assert(sweeper_poll(rig.sweeper, NULL));
            sweep_changes();
            assert_all_well();
        }
    }
}

TEST(the_poll_asks_each_switch_once_and_a_change_reads_only_its_own_counters)
{
    build(TABLE_TRUE);
    rig.hosts[12]->pma_silent = rig.hosts[13]->silent = true;
    settle();
    rig.fabric->sent = 0;
    ck_assert(!sweeper_poll(rig.sweeper, NULL));
    ck_assert_uint_eq(rig.fabric->sent, LEAVES + SPINES + 1);

    *packets_of(5) = 9;
    rig.leaves[2]->ports[1].counters[PORT_LINK_DOWNED]++;
    scripted_unlink(rig.leaves[2], 1);
    sweep_changes();
    ck_assert_uint_eq(rig.fabric->sent - count_smps(), 2);
    ck_assert_uint_lt(rig.took_ms, MAD_USUAL_TIMEOUT_MS / 10);
    ck_assert_int_eq(end_value(rig.leaves[2], 1, PORT_LINK_DOWNED), 1);
    ck_assert_int_eq(end_value(rig.hosts[5], 1, PORT_TRANSMIT_PACKETS), 0);
    ck_assert_uint_eq(count_firing("NodeUnresponsive"), 2);
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 1), LEAVES + SPINES + HOSTS - 3);
    sweep();
    ck_assert_int_eq(end_value(rig.hosts[5], 1, PORT_TRANSMIT_PACKETS), 9);
}

TEST(hosts_that_fall_silent_cost_no_more_time_beside_a_state_table)
{
    build(TABLE_TRUE);
    for (unsigned host = 4; host < HOSTS; host++)
        rig.hosts[host]->silent = true;
    sweep();
    ck_assert_uint_lt(rig.took_ms, 2 * MAD_USUAL_TIMEOUT_MS);
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 0), HOSTS - 4);
}

TEST(a_sweep_does_not_wait_for_hosts_that_are_known_to_be_silent)
{
    build(TABLE_NONE);

    uint64_t healthy_ms = rig.took_ms;
    for (unsigned host = 4; host < HOSTS; host += 3)
        rig.hosts[host]->silent = true;
    settle();
    for (int round = 0; round < 4; round++) {
        sweep();
        ck_assert_uint_le(rig.took_ms, healthy_ms * 5 / 4);
    }
    ck_assert_uint_eq(count_firing("NodeUnresponsive"), 10);
    ck_assert(!knock());
    rig.hosts[7]->silent = false;
    ck_assert(knock());
    sweep_changes();
    ck_assert_uint_eq(count_firing("NodeUnresponsive"), 9);
    ck_assert_int_eq(end_value(rig.hosts[7], 1, PORT_SYMBOL_ERRORS), 0);
}
