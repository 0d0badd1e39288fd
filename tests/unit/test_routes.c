/* The routes collector over time, and with switches that ibsim does not imitate. */
#include "collectors/readers/round.h"
#include "collectors/routes/orders.h"
#include "exporter/api/blindness.h"
#include "tests/unit/routes_rig.h"

#include <stdio.h>

enum { HOSTS = 16, SWITCHES = 6, UPLINK = 5, BLOCKS = 3, MELLANOX = 0x0002c9 };

/* Four leaves with hosts on ports 1 to 4, and spines on 5 and 6. The last host has its LIDs in a
 * block of its own. */
static void build(uint8_t lmc)
{
    rig_build(4, 2, 4);
    for (unsigned i = 0; i < HOSTS; i++) {
        snprintf(rig.hosts[i]->description, sizeof(rig.hosts[i]->description), "node%u", i);
        snprintf(rig.leaves[i / 4]->description, sizeof(rig.hosts[i]->description), "leaf%u",
                 i / 4);
        snprintf(rig.spines[i / 8]->description, sizeof(rig.hosts[i]->description), "spine%u",
                 i / 8);
        rig.leaves[i / 4]->vendor_id = MELLANOX;
        rig.hosts[i]->ports[1].lid = (uint16_t)(i == HOSTS - 1 ? 128 : 32 + (i << lmc));
        rig.hosts[i]->ports[1].lmc = lmc;
    }
    rig.fabric->next_lid = 140;
    scripted_set_master(rig.fabric, rig.hosts[1], 1);
    scripted_route(rig.fabric);
    routes_begin();
}

static void build_and_read(void)
{
    build(0);
    settle();
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), 0);
    routes_rig.blocks = 0;
}

static void pass_minutes(unsigned minutes)
{
    pass_sweeps(minutes * SWEEPS_IN_MINUTE);
}

TEST(a_quiet_fabric_is_read_once_in_an_interval_and_not_at_one_time)
{
    unsigned most_at_once = 0;

    build_and_read();
    for (unsigned i = 0; i < SWEEPS_IN_INTERVAL * 19 / 20; i++) {
        unsigned before = routes_rig.blocks;

        sweep();
        most_at_once = MAX(most_at_once, routes_rig.blocks - before);
    }
    ck_assert_uint_eq(routes_rig.blocks, (uintmax_t)SWITCHES * BLOCKS);
    ck_assert_uint_le(most_at_once, 2UL * BLOCKS);
    ck_assert_int_eq(pairs_value(PAIRS_ALL), 240);
    ck_assert_uint_eq(routes_rig.reroute_count + routes_rig.most_faults, 0);
}

TEST(a_command_reads_the_tables_with_the_whole_window_and_an_agent_with_one_smp)
{
    struct roster *roster = &routes_rig.roster;

    build_and_read();
    rig.fabric->now_ms += roster->interval_ms;
    rig.fabric->most_smps_in_flight = 0;
    round_run(roster, &(struct round_order){.due_by_ms = rig.fabric->now_ms});
    ck_assert_uint_eq(rig.fabric->most_smps_in_flight, 1);

    snapshot_release(scripted_read_routes(rig.fabric, roster, rig.topology));
    rig.fabric->now_ms += roster->interval_ms;
    round_hurry(roster, (struct site_filter){0}, rig.fabric->now_ms);
    round_run(roster, &(struct round_order){.due_by_ms = rig.fabric->now_ms});
    ck_assert_uint_eq(rig.fabric->most_smps_in_flight, MAD_SMP_WINDOW);
    ck_assert_uint_le(rig.fabric->most_smps_at_a_node, MAD_SMPS_PER_NODE);
}

TEST(a_silent_change_is_found_and_so_is_its_repair)
{
    build_and_read();
    rig.leaves[1]->exits[128] = EXIT_NONE;
    pass_minutes(32);
    assert_contains(firing(), "critical RouteBroken: switch leaf1 has no entry for node15 (LID "
                              "128); pairs of hosts cut: 4\n");
    ck_assert_uint_eq(count_faults(), 1);
    scripted_route(rig.fabric);
    pass_minutes(1);
    ck_assert_uint_eq(count_faults(), 0);
}

TEST(a_reroute_is_one_event_and_its_link_has_its_count)
{
    build_and_read();

    /* The first spine has the nine even LIDs, of which two are on this leaf. */
    int64_t routes = port_routes(rig.leaves[1], UPLINK) + port_routes(rig.spines[0], 2);
    ck_assert_int_eq(routes, 9);
    scripted_unlink(rig.leaves[1], UPLINK);
    scripted_route(rig.fabric);
    pass_minutes(35);
    assert_contains(firing(), "is down; routes that used the link: 9\n");
    ck_assert_uint_eq(routes_rig.most_faults, 0);
    ck_assert_uint_eq(routes_rig.reroute_count, 1);
    assert_contains(buf_str(&routes_rig.reroutes), "\"node\":\"leaf1\",\"entries\":7}");
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), 0);
}

TEST(a_reroute_is_told_in_full_though_a_switch_was_out_of_sight_and_a_block_was_lost)
{
    build_and_read();
    scripted_unlink(rig.leaves[1], UPLINK);
    scripted_route(rig.fabric);
    rig.leaves[1]->silent = true;
    rig.leaves[3]->ignored_attribute = SMP_LINEAR_FORWARDING_TABLE;
    pass_sweeps(2);
    rig.leaves[1]->silent = false;
    rig.leaves[3]->ignored_attribute = 0;
    pass_minutes(12);
    ck_assert_uint_eq(routes_rig.reroute_count, 1);
    assert_contains(buf_str(&routes_rig.reroutes), "\"node\":\"leaf0\",\"entries\":2}");
    assert_contains(buf_str(&routes_rig.reroutes), "\"node\":\"leaf1\",\"entries\":7}");
    assert_contains(buf_str(&routes_rig.reroutes), "\"node\":\"leaf3\",\"entries\":2}");
}

/* The tables are read in the middle of the rewrite. The spine sends a host's packets down to
 * another leaf already, while that leaf still sends them up. */
TEST_TIMES(a_loop_of_old_and_new_entries_raises_nothing, 2)
{
    build(0);
    rig.spines[0]->exits[128] = 2;
    sweep();
    ck_assert_int_eq(pairs_value(PAIRS_UNKNOWN), 12);
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), ABSENT);
    if (_i)
        rig.leaves[1]->exits[128] = UPLINK + 1;
    pass_minutes(2);
    ck_assert_uint_eq(routes_rig.most_faults, !_i);
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), _i ? 0 : 12);
    if (!_i)
        assert_contains(firing(), "switch spine0 sends packets for node15 (LID 128) into a loop");
}

TEST(a_host_that_comes_and_goes_costs_one_block_and_is_no_event)
{
    build_and_read();
    for (unsigned i = 0; i < 2; i++) {
        scripted_unlink(rig.hosts[HOSTS - 1], 1);
        scripted_route(rig.fabric);
        pass_minutes(2);
        ck_assert_int_eq(pairs_value(PAIRS_ALL), 210);
        scripted_link(rig.leaves[3], 4, rig.hosts[HOSTS - 1], 1);
        scripted_route(rig.fabric);
        pass_minutes(2);
    }
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), 0);
    ck_assert_uint_eq(routes_rig.reroute_count + routes_rig.most_faults, 0);
    /* Each of the four changes has its block read twice at most, beside the routine. */
    ck_assert_uint_le(routes_rig.blocks, SWITCHES * (4 * 2UL + BLOCKS));
}

TEST(a_link_that_changes_every_minute_neither_hides_a_fault_nor_floods)
{
    build_and_read();
    for (unsigned minute = 0; minute < 30; minute++) {
        if (minute % 2)
            scripted_link(rig.leaves[1], UPLINK, rig.spines[0], 2);
        else
            scripted_unlink(rig.leaves[1], UPLINK);
        sweep();
        scripted_route(rig.fabric);
        rig.leaves[2]->exits[32] = EXIT_NONE;
        pass_sweeps(SWEEPS_IN_MINUTE - 1);
        if (minute >= 2)
            assert_contains(firing(), "switch leaf2 has no entry for node0");
    }
    ck_assert_uint_eq(routes_rig.most_faults, 1);
    ck_assert_uint_eq(count_resolved("RouteBroken"), 0);
    ck_assert_uint_ge(routes_rig.reroute_count, 1);
    ck_assert_uint_le(routes_rig.blocks, 30UL * 3 * SWITCHES * BLOCKS);
}

TEST(a_pair_is_cut_once_if_any_of_its_lids_is)
{
    build(2);
    rig.leaves[1]->exits[129] = rig.leaves[1]->exits[131] = EXIT_NONE;
    pass_minutes(2);
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), 4);
    ck_assert_int_eq(port_routes(rig.leaves[0], 1), 4);
    assert_contains(firing(), "no entry for node15 (LID 129); pairs of hosts cut: 4\n");
}

TEST_TIMES(balance_is_not_judged_under_adaptive_routing, 2)
{
    build(0);
    rig.leaves[0]->is_adaptive = _i;
    for (unsigned lid = 0; lid < SCRIPTED_LIDS; lid++)
        if (rig.leaves[1]->exits[lid] == UPLINK + 1)
            rig.leaves[1]->exits[lid] = UPLINK;
    pass_minutes(1);
    ck_assert_uint_eq(count_firing("RoutesUnbalanced"), !_i);
    ck_assert_int_eq(routing_value(rig.leaves[0], ROUTING_ADAPTIVE), _i ? 1 : ABSENT);
    if (!_i)
        assert_contains(firing(),
                        "leaf1 has 12 routes on port 5, where an even spread would give 6");
}

TEST(a_switch_that_ignores_the_question_of_adaptive_routing_does_not_rest)
{
    build(0);
    rig.leaves[1]->ignored_attribute = SMP_ADAPTIVE_ROUTING_INFO;
    sweep();
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), 0);
    for (size_t i = 0; i < routes_rig.roster.node_count; i++)
        ck_assert_uint_eq(routes_rig.roster.nodes[i]->rests_until_ms, 0);
    pass_minutes(60);
    for (unsigned i = 0; i < SWEEPS_IN_INTERVAL; i++) {
        rig.leaves[1]->is_adaptive = true;
        rig.leaves[1]->ignored_attribute = 0;
        sweep();
    }
    /* After two time-outs, it is not asked for hours. */
    ck_assert_int_eq(routing_value(rig.leaves[1], ROUTING_ADAPTIVE), ABSENT);
}

TEST_TIMES(an_unread_table_is_unknown_and_resolves_nothing, 2)
{
    build(0);
    rig.leaves[1]->exits[128] = EXIT_NONE;
    pass_minutes(2);
    *(_i ? &rig.leaves[1]->ignored_attribute : &rig.leaves[1]->refused_attribute) =
        SMP_LINEAR_FORWARDING_TABLE;
    pass_minutes(100);
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), ABSENT);
    ck_assert_int_eq(pairs_value(PAIRS_UNREAD_TABLES), 1);
    ck_assert_int_eq(routing_value(rig.leaves[1], ROUTING_PAIRS_CUT), ABSENT);
    ck_assert_uint_eq(count_firing("RouteBroken"), 1);
    ck_assert_uint_eq(count_resolved("RouteBroken"), 0);
}

TEST(check_is_not_ok_while_a_table_is_unread)
{
    build(0);
    rig.leaves[1]->ignored_attribute = SMP_LINEAR_FORWARDING_TABLE;
    pass_minutes(1);

    json_t *cause =
        blindness_cause(&(struct alert_input){.snapshot = rig.view, .topology = rig.topology});
    ck_assert_pstr_eq(json_string_value(cause),
                      "some routes are unknown; forwarding tables that have not been read: 1");
    json_decref(cause);
    rig.leaves[1]->ignored_attribute = 0;
    pass_minutes(35);
    ck_assert_ptr_null(
        blindness_cause(&(struct alert_input){.snapshot = rig.view, .topology = rig.topology}));
}

/* If the master was there and did not reroute, its death mends nothing. */
TEST_TIMES(a_cable_that_nobody_can_route_around_is_no_fault_of_its_switches, 2)
{
    build_and_read();
    if (_i) {
        scripted_unlink(rig.leaves[1], UPLINK);
        pass_minutes(3);
    }
    rig.hosts[1]->ports[1].sm_hangs = true;
    if (!_i)
        scripted_unlink(rig.leaves[1], UPLINK);
    pass_minutes(5);
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), 7 * 4 + 2 * 12);
    ck_assert_uint_eq(count_firing("LinkDown"), 1);
    ck_assert_uint_eq(count_firing("NoMasterSM"), 1);
    ck_assert_uint_eq(count_faults(), _i ? 4 : 2);
    ck_assert_uint_eq(count_resolved("RouteBroken"), 0);
}

TEST(changes_between_sweeps_do_not_cut_short_the_time_that_a_rewrite_may_take)
{
    build(0);
    rig.spines[0]->exits[128] = 2;
    sweep();
    for (int round = 0; round < 4; round++)
        sweep_changes();
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), ABSENT);
}

TEST(a_lost_switch_is_one_alert_even_if_nobody_reroutes)
{
    build_and_read();
    scripted_unlink_all(rig.spines[0]);
    pass_minutes(3);
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), 9L * 12);
    ck_assert_uint_eq(count_firing("SwitchLost"), 1);
    ck_assert_uint_eq(count_faults(), 1);
}

TEST(a_host_that_hangs_is_one_alert_and_so_is_one_that_no_table_has)
{
    build_and_read();
    rig.hosts[7]->silent = true;
    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next)
        node->exits[rig.hosts[7]->ports[1].lid] = EXIT_NONE;
    pass_minutes(35);
    ck_assert_uint_eq(count_firing("NodeUnresponsive"), 1);
    ck_assert_uint_eq(routes_rig.most_faults, 0);
    rig.hosts[7]->silent = false;
    pass_minutes(3);
    assert_contains(firing(), "leaf1 has no entry for node7 (LID 39); pairs of hosts cut: 15\n");
    ck_assert_uint_eq(count_faults(), 1);
}

TEST_TIMES(the_first_shard_judges_the_whole_subnet, 2)
{
    build(0);
    rig.config.shard = _i ? "1/2" : "0/2";
    for (unsigned i = 1; i < 4; i++)
        rig.leaves[i]->exits[32] = EXIT_NONE;
    pass_minutes(2);
    ck_assert_int_eq(pairs_value(PAIRS_UNREACHABLE), _i ? ABSENT : 12);
    ck_assert_int_eq(pairs_value(PAIRS_ALL), _i ? ABSENT : 240);
    ck_assert_uint_eq(count_firing("RouteBroken"), _i ? 0 : 3);
    ck_assert(!_i || routes_rig.blocks == 0);
}

TEST(two_subnets_are_judged_apart_and_one_has_no_switch)
{
    build(0);

    struct scripted_node *second = scripted_add(rig.fabric, NODE_ADAPTER, 1, "second");
    struct scripted_node *peer = scripted_add(rig.fabric, NODE_ADAPTER, 1, "peer");
    scripted_link(second, 1, peer, 1);
    rig_add_local_port(1, second);
    rig.leaves[1]->exits[128] = EXIT_NONE;
    pass_minutes(2);
    ck_assert_uint_eq(table_row_count(snapshot_table(rig.view, &pairs_schema)), 2);
    ck_assert_uint_eq(count_rows(&pairs_schema, PAIRS_ALL, 2), 1);
    ck_assert_uint_eq(count_rows(&pairs_schema, PAIRS_UNREACHABLE, 0), 1);
    ck_assert_uint_eq(count_rows(&pairs_schema, PAIRS_UNREACHABLE, 4), 1);
}

/* 800 switches with 173 blocks each, as for 10,240 hosts. One switch of the rig stands for all. */
TEST(a_large_fabric_that_never_rests_is_read_within_its_allowance)
{
    enum { LARGE = 800, LIDS = 11040, HOURS = 10, ALLOWED = 200 * 3600 * HOURS };
    static struct switch_memory switches[LARGE];
    struct watch watch;

    build_and_read();
    watch_init(&watch, 1);
    watch.switches = switches;
    watch.switch_count = LARGE;
    watch.lid_count = LIDS;
    for (size_t i = 0; i < LARGE; i++)
        switches[i].site = routes_rig.roster.nodes[0];
    for (unsigned minute = 0; minute < 60 * HOURS; minute++) {
        routes_rig.roster.now_ms += MINUTE_MS;
        block_set_fill(&watch.next.blocks);
        orders_give(&watch, &routes_rig.roster);
    }
    ck_assert_double_eq_tol((watch.next.number - 1.0) * LARGE * 174 / ALLOWED, 1, 0.05);
}
