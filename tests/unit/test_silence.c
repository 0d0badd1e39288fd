/* Nodes that do not answer, answer late, or cannot be reached: what is said of them, and when. */
#include "collectors/base/clock.h"
#include "tests/unit/alert_rig.h"

static void set_link_state(struct scripted_node *host, enum link_state state)
{
    struct scripted_port *port = &host->ports[1];

    port->state = port->peer->ports[port->peer_port].state = state;
}

static void sweep_until_complete(void)
{
    for (int round = 0; round < 64; round++) {
        struct sweep_order order = rig_order();

        if (sweeper_sweep(rig.sweeper, &order) == 0)
            return;
    }
    ck_abort_msg("the sweeps never got round to every far end");
}

/* Whether or not a subnet manager then activates their links. */
TEST_TIMES(hosts_that_boot_are_all_back_in_the_next_sweep, 4)
{
    unsigned hosts = _i & 2 ? 2048 : 128;

    rig_build(hosts / 32, 2, 32);
    for (unsigned i = 2; i < hosts; i++) {
        rig.hosts[i]->silent = true;
        set_link_state(rig.hosts[i], LINK_INIT);
    }
    rig_restart();
    sweep_until_complete();
    sweep();
    ck_assert_uint_eq(count_rows(&end_schema, PORT_PEER_UNRESPONSIVE, 1), hosts - 2);
    for (unsigned i = 2; i < hosts; i++) {
        rig.hosts[i]->silent = false;
        set_link_state(rig.hosts[i], _i & 1 ? LINK_ACTIVE : LINK_INIT);
    }
    sweep();
    ck_assert_uint_eq(count_rows(&end_schema, PORT_PEER_UNRESPONSIVE, 1), 0);
    ck_assert_int_eq(subnet_value(SUBNET_ADAPTERS), hosts);
}

TEST(hosts_that_boot_among_others_that_stay_silent_are_back_within_three_sweeps)
{
    rig_build(4, 2, 32);
    for (unsigned i = 2; i < 128; i++) {
        rig.hosts[i]->silent = true;
        set_link_state(rig.hosts[i], LINK_INIT);
    }
    rig_restart();
    sweep_until_complete();
    for (unsigned i = 2; i < 128; i += 2)
        rig.hosts[i]->silent = false;
    for (int round = 0; round < 3; round++)
        sweep();
    ck_assert_uint_eq(count_rows(&end_schema, PORT_PEER_UNRESPONSIVE, 1), 63);
}

static void silence_100_of_128_hosts(void)
{
    rig_build(4, 2, 32);
    alerts_begin();
    sweep();
    for (unsigned i = 2; i < 102; i++)
        rig.hosts[i]->silent = true;
    settle();
    ck_assert_uint_eq(count_firing("NodeUnresponsive"), 100);
}

TEST(after_a_restart_what_was_not_asked_is_unknown)
{
    silence_100_of_128_hosts();
    alerts_restart();
    rig.expected_result = -ETIME;
    sweep();
    ck_assert(!topology_is_complete(rig.topology));
    ck_assert_int_eq(subnet_value(SUBNET_MASTERS), 1);
    ck_assert_int_eq(subnet_value(SUBNET_SWITCHES), 6);
    for (unsigned i = 2; i < 102; i++)
        ck_assert_int_ne(node_value(rig.hosts[i], NODE_RESPONSIVE), 1);
    settle();
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 0), 100);
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 1), 6 + 28);
    ck_assert_uint_eq(count_resolved("NodeUnresponsive"), 0);
}

TEST(a_command_waits_for_every_far_end)
{
    rig_build(4, 2, 32);
    for (unsigned i = 2; i < 102; i++)
        rig.hosts[i]->silent = true;
    rig.is_command = true;
    sweep();
    ck_assert_int_eq(subnet_value(SUBNET_ADAPTERS), 28);
    ck_assert_uint_eq(count_rows(&end_schema, PORT_PEER_UNRESPONSIVE, 1), 100);
}

TEST(a_command_that_would_wait_too_long_says_so_and_misses_no_master)
{
    rig_build(32, 2, 32);
    rig.hosts[1]->ports[1].has_sm = false;
    scripted_set_master(rig.fabric, rig.hosts[1023], 1);
    for (unsigned i = 1; i < 1023; i++)
        rig.hosts[i]->silent = true;
    rig.is_command = true;
    rig.expected_result = -ETIME;
    sweep();
    ck_assert_uint_le(rig.took_ms, 2 * MINUTE_MS);
    ck_assert_int_ne(subnet_value(SUBNET_MASTERS), 0);
}

/* As hosts are whose subnet manager cannot talk to them. */
TEST(silent_hosts_in_init_do_not_keep_a_first_sweep_from_the_others)
{
    rig_build(4, 2, 32);
    for (unsigned i = 2; i < 102; i++) {
        rig.hosts[i]->silent = true;
        set_link_state(rig.hosts[i], LINK_INIT);
    }
    rig.expected_result = -ETIME;
    sweep();
    ck_assert_int_eq(subnet_value(SUBNET_ADAPTERS), 28);
}

TEST(slow_nodes_and_a_slow_manager_are_heard)
{
    rig_build(2, 1, 3);
    alerts_begin();
    rig.hosts[1]->extra_latency_ms = rig.hosts[4]->extra_latency_ms = 600;
    rig.leaves[1]->extra_latency_ms = 300;
    settle();
    assert_all_well();
    ck_assert_uint_eq(count_faults(), 0);
}

/* A host, and a switch. */
TEST_TIMES(a_node_that_was_silent_and_is_now_slow_is_heard_again, 2)
{
    rig_build(2, 1, 3);
    sweep();

    struct scripted_node *node = _i ? rig.leaves[1] : rig.hosts[4];
    node->silent = true;
    for (int round = 0; round < 3; round++)
        sweep();
    node->silent = false;
    node->extra_latency_ms = 600;
    for (int round = 0; round < 5; round++)
        sweep();
    assert_all_well();
}

TEST(without_a_manager_one_alert_stands_for_what_waits_for_it)
{
    rig_build(8, 2, 32);
    alerts_begin();
    sweep();
    rig.hosts[1]->ports[1].has_sm = false;
    for (unsigned i = 32; i < 132; i++)
        set_link_state(rig.hosts[i], LINK_INIT);
    for (unsigned i = 160; i < 256; i++)
        rig.hosts[i]->pma_silent = rig.leaves[i / 32]->pma_silent = true;
    rig.hosts[5]->silent = true;
    settle();
    assert_contains(firing(), "has no master subnet manager; links that wait to be activated: 100; "
                              "nodes that have no route: 99\n");
    ck_assert_uint_eq(count_firing("NodeUnresponsive"), 1);
    ck_assert_uint_eq(count_faults(), 2);
}

TEST(the_manager_s_death_ends_no_other_alert)
{
    rig_build(2, 1, 3);
    alerts_begin();
    rig.hosts[3]->pma_silent = true;
    set_link_state(rig.hosts[4], LINK_INIT);
    settle();
    ck_assert_uint_eq(count_faults(), 2);
    rig.hosts[1]->ports[1].has_sm = false;
    settle();
    ck_assert_uint_eq(count_faults(), 3);
}

/* From the start, or made one while ibwatch runs. */
TEST_TIMES(a_limited_member_backs_off_and_names_the_cause, 2)
{
    rig_build(4, 2, 30);
    alerts_begin();
    if (_i)
        sweep();
    for (unsigned i = 0; i < 120; i++)
        rig.hosts[i]->is_limited_member = i != 1;
    rig.spines[0]->is_limited_member = true;
    sweep();

    unsigned violations = rig.fabric->violations;
    ck_assert(_i || violations == 119);
    settle();
    ck_assert_uint_eq(rig.fabric->violations, violations);
    assert_contains(firing(),
                    "warning LimitedMember: here hca0 port 1 is a limited member of the "
                    "default partition, so 119 of the fabric's nodes give it no counters");
    ck_assert_uint_eq(count_faults(), 1);
    ck_assert_int_eq(end_value(rig.leaves[3], 1, PORT_SYMBOL_ERRORS), 0);

    rig.hosts[7]->is_limited_member = false;
    rig.fabric->now_ms += HOUR_MS;
    sweep();
    ck_assert_int_eq(end_value(rig.hosts[7], 1, PORT_SYMBOL_ERRORS), 0);

    rig.fabric->host->is_limited_member = false;
    sweep();
    assert_all_well();
    ck_assert_uint_eq(count_faults(), 0);
}

TEST(our_own_cable_is_one_alert_and_another_failure_names_the_card)
{
    rig_build(1, 1, 3);
    alerts_begin();
    sweep();
    scripted_unlink(rig.fabric->host, 1);
    for (int round = 0; round < 2; round++) {
        rig.expected_result = -ENETDOWN;
        sweep();
    }
    ck_assert_uint_eq(count_firing("LinkDown"), 1);
    ck_assert_uint_eq(count_faults(), 1);

    rig.fabric->host->silent = true;
    rig.expected_result = -ENODEV;
    sweep();
    assert_contains(firing(), "its fabric collector on hca0\n");
}

TEST(without_a_manager_hosts_that_hang_are_found_within_three_sweeps)
{
    rig_build(4, 2, 32);
    sweep();
    rig.hosts[1]->ports[1].has_sm = false;
    sweep();
    for (unsigned i = 28; i < 128; i++)
        rig.hosts[i]->silent = true;
    rig.expected_result = -ETIME;
    sweep();
    sweep();
    sweep();
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 0), 100);
}

TEST(agents_that_fall_silent_together_do_not_each_get_the_whole_time_out)
{
    rig_build(64, 2, 32);
    sweep();
    for (unsigned i = 2; i < 2048; i++)
        rig.hosts[i]->pma_silent = true;
    sweep();
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 0), 2046);
    ck_assert_uint_lt(rig.took_ms, 2046 / MAD_GENERAL_WINDOW * MAD_USUAL_TIMEOUT_MS * 2 / 3);
}

TEST(a_limited_member_goes_on_asking_an_agent_that_has_missed_one_sweep)
{
    rig_build(2, 2, 3);
    rig.hosts[0]->is_limited_member = true;
    sweep();
    rig.leaves[1]->pma_silent = true;
    sweep();
    rig.leaves[1]->pma_silent = false;
    sweep();
    ck_assert_int_eq(end_value(rig.leaves[1], 1, PORT_SYMBOL_ERRORS), 0);
}
