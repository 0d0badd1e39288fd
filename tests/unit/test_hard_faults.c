/* Faults that make one part of a fabric look like another: half-dead cables and agents, and
 * changes that fall between two sweeps. */
#include "tests/unit/sweep_rig.h"

static void plug(struct scripted_node *one, uint8_t port, struct scripted_node *far,
                 uint8_t far_port)
{
    scripted_unlink(one, port);
    scripted_unlink(far, far_port);
    scripted_link(one, port, far, far_port);
    one->ports[port].counters[PORT_LINK_DOWNED]++;
    far->ports[far_port].counters[PORT_LINK_DOWNED]++;
}

static void assert_peer(const struct scripted_node *node, uint8_t port)
{
    ck_assert_int_eq(end_value(node, port, PORT_STATE), LINK_ACTIVE);
    ck_assert_str_eq(end_label(node, port, END_LABEL_PEER_GUID),
                     text_of_guid(node->ports[port].peer->guid).text);
}

TEST_TIMES(a_cable_that_is_up_but_passes_nothing_hides_no_switch, 4)
{
    rig_build(4, 4, 2);
    sweep();
    rig.spines[_i]->ports[2].mute = rig.leaves[1]->ports[3 + _i].mute = true;
    for (int round = 0; round < 4; round++) {
        (round == 2 ? full_sweep : sweep)();
        ck_assert_int_eq(node_value(rig.leaves[1], NODE_RESPONSIVE), 1);
        ck_assert_int_eq(end_value(rig.hosts[3], 1, PORT_STATE), LINK_ACTIVE);
    }
}

TEST(a_switch_with_one_way_in_is_back_in_the_sweep_after_a_blip)
{
    rig_build(2, 1, 2);
    sweep();
    rig.spines[0]->lose_next = MAD_ATTEMPTS;
    sweep();
    ck_assert_int_eq(node_value(rig.spines[0], NODE_RESPONSIVE), 0);
    sweep();
    assert_all_well();
}

TEST(many_hosts_that_answer_only_for_counters_do_not_starve_the_others)
{
    rig_build(4, 1, 30);
    sweep();
    for (int i = 10; i < 110; i++)
        rig.hosts[i]->m_key = 5;
    rig.expected_result = -ETIME;
    for (int round = 0; round < 3; round++)
        sweep();
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 0), 100);
    ck_assert_int_eq(end_value(rig.hosts[119], 1, PORT_SYMBOL_ERRORS), 0);
    ck_assert_uint_le(rig.took_ms, MAD_USUAL_TIMEOUT_MS * 3 / 2);
}

TEST(silent_hosts_cost_a_full_walk_at_most_one_retry_budget)
{
    rig_build(32, 2, 32);
    full_sweep();
    full_sweep();
    uint64_t healthy_ms = rig.took_ms;

    for (int i = 50; i < 1024; i += 100)
        rig.hosts[i]->silent = true;
    full_sweep();
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 0), 10);
    ck_assert_uint_le(rig.took_ms, healthy_ms + MAD_USUAL_TIMEOUT_MS);
}

TEST(a_master_behind_a_silent_switch_is_unknown_and_not_gone)
{
    rig_build(3, 1, 2);
    rig.hosts[1]->ports[1].has_sm = false;
    scripted_set_master(rig.fabric, rig.hosts[4], 1);
    sweep();
    ck_assert_int_eq(subnet_value(SUBNET_MASTERS), 1);
    rig.leaves[2]->silent = true;
    sweep();
    ck_assert_int_eq(subnet_value(SUBNET_MASTERS), ABSENT);
    ck_assert_uint_eq(count_rows(&manager_schema, MANAGER_UP, 0), 0);
}

/* Also when `link_downed`, which gives the swap away, is not among the wanted counters. */
TEST_TIMES(a_new_card_with_the_old_one_s_lid_keeps_its_own_counters, 2)
{
    rig_build(1, 1, 4);
    if (_i) {
        names_fini(&rig.config.counters);
        names_add(&rig.config.counters, "symbol_errors", 0);
    }
    sweep();
    sweep();

    struct scripted_node *spare = scripted_add(rig.fabric, NODE_ADAPTER, 1, "spare");
    spare->ports[1].lid = rig.hosts[2]->ports[1].lid;
    spare->ports[1].counters[PORT_SYMBOL_ERRORS] = 999;
    plug(rig.leaves[0], 3, spare, 1);
    sweep();
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_SYMBOL_ERRORS), ABSENT);
    ck_assert_int_eq(end_value(spare, 1, PORT_SYMBOL_ERRORS), 999);
}

TEST(a_host_s_cable_is_swapped_with_an_uplink)
{
    rig_build(3, 2, 3);
    sweep();
    sweep();
    plug(rig.hosts[1], 1, rig.spines[0], 2);
    plug(rig.leaves[0], 2, rig.leaves[1], 4);
    sweep();
    assert_peer(rig.hosts[1], 1);
    assert_peer(rig.leaves[1], 4);
    ck_assert_uint_eq(count_rows(&node_schema, NODE_DUPLICATE_GUID, 1), 0);
}

TEST(a_switch_moved_to_another_subnet_does_not_join_the_two)
{
    rig_build(2, 1, 2);

    struct scripted_node *other = scripted_add(rig.fabric, NODE_SWITCH, 8, "other");
    struct scripted_node *ours = scripted_add(rig.fabric, NODE_ADAPTER, 1, "second card");
    struct scripted_node *master = scripted_add(rig.fabric, NODE_ADAPTER, 1, "second master");
    scripted_link(other, 1, ours, 1);
    scripted_link(other, 2, master, 1);
    scripted_set_master(rig.fabric, master, 1);
    master->ports[1].lid = rig.hosts[1]->ports[1].lid;
    rig_add_local_port(1, ours);
    sweep();
    plug(other, 3, rig.leaves[1], 3);
    for (int round = 0; round < 3; round++) {
        if (round == 2)
            rig_restart();
        full_sweep();
        ck_assert_uint_eq(count_rows(&subnet_schema, SUBNET_MASTERS, 1), 2);
        ck_assert_uint_eq(count_rows(&node_schema, NODE_DUPLICATE_LID, 1), 0);
    }
}
