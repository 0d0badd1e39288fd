/* Spares, and cables that take each other's places. */
#include "collectors/base/mem.h"
#include "tests/unit/alert_rig.h"

#include <stdio.h>

#define FACTORY "Quantum " FACTORY_NAME

/* Two leaves, with hosts on ports 1 to 3 and spines on 4 and 5. */
static void build(void)
{
    rig_build(2, 2, 3);
    COPY_TEXT(rig.leaves[1]->description, "leaf02");
    for (unsigned i = 0; i < 6; i++)
        snprintf(rig.hosts[i]->description, sizeof(rig.hosts[i]->description), "node%u", i);
    alerts_begin();
    settle();
}

static struct scripted_node *fit_spare_leaf(const char *description)
{
    struct scripted_node *spare = scripted_add(rig.fabric, NODE_SWITCH, 7, description);

    for (uint8_t i = 0; i < 2; i++)
        scripted_link(spare, 4 + i, rig.spines[i], 2);
    return spare;
}

/* Swapped between two sweeps; seen lost first; or across a restart. */
TEST_TIMES(a_spare_leaf_ends_the_loss_although_a_host_is_off, 3)
{
    build();
    scripted_unlink_all(rig.leaves[1]);
    if (_i) {
        settle();
        ck_assert_uint_eq(count_firing("SwitchLost"), 1);
    }
    if (_i == 2)
        alerts_restart();

    struct scripted_node *spare = fit_spare_leaf(FACTORY);
    scripted_link(spare, 1, rig.hosts[3], 1);
    scripted_link(spare, 2, rig.hosts[4], 1);
    settle();
    assert_contains(firing(), "warning LinkDown: leaf02 port 3 to node5 port 1 is down\n");
    ck_assert_uint_eq(count_faults(), 1);
    ck_assert_int_eq(node_value(rig.leaves[1], NODE_INFO), ABSENT);

    scripted_link(spare, 3, rig.hosts[5], 1);
    settle();
    assert_all_well();
}

TEST(a_link_that_is_down_has_an_alert_in_every_sweep_while_a_spare_is_fitted)
{
    build();
    scripted_unlink_all(rig.hosts[5]);
    settle();
    scripted_unlink_all(rig.leaves[1]);
    settle();

    struct scripted_node *spare = fit_spare_leaf(FACTORY);
    scripted_link(spare, 1, rig.hosts[3], 1);
    scripted_link(spare, 2, rig.hosts[4], 1);
    for (int round = 0; round < 3; round++) {
        sweep();
        ck_assert_uint_eq(count_firing("LinkDown"), 1);
    }
    ck_assert_uint_eq(count_faults(), 1);
}

/* Learned; declared; or declared and never seen. */
TEST_TIMES(hosts_on_each_other_s_ports_of_a_spare_are_a_change, 3)
{
    build();
    if (_i)
        rig.config.topology = rig_write_topology(false);
    if (_i)
        alerts_restart();
    if (_i < 2)
        sweep();
    scripted_unlink_all(rig.leaves[1]);

    struct scripted_node *spare = fit_spare_leaf(FACTORY);
    scripted_link(spare, 2, rig.hosts[3], 1);
    scripted_link(spare, 1, rig.hosts[4], 1);
    scripted_link(spare, 3, rig.hosts[5], 1);
    for (int round = 0; round < 2; round++) {
        settle();
        assert_contains(firing(), "leaf02 port 1: expected node3 port 1, found node4 port 1\n");
        ck_assert_uint_eq(count_firing("CablingChanged"), 2);
        ck_assert_uint_eq(count_faults(), 2);
        alerts_restart();
    }
}

static void assert_named(const struct scripted_node *node, const char *name)
{
    rig_restart();
    full_sweep();
    ck_assert_str_eq(end_label(node, 4, END_LABEL_NODE), name);
}

static void name_in_map(const struct scripted_node *node, const char *name)
{
    static char path[256];
    char *line = mem_format("0x%lx \"%s\"\n", node->guid, name);

    COPY_TEXT(path, scratch_write("names", line));
    rig.config.node_name_map = path;
    free(line);
}

TEST(a_spare_bears_the_old_name_until_it_has_its_own)
{
    build();
    scripted_unlink_all(rig.leaves[1]);

    struct scripted_node *spare = fit_spare_leaf("MF0;switch-a1b2c3:MQM8700/U1");
    assert_named(spare, "leaf02");
    name_in_map(rig.leaves[1], "rack7");
    assert_named(spare, "rack7");

    scripted_unlink_all(spare);
    spare = fit_spare_leaf(FACTORY);
    assert_named(spare, "rack7");
    COPY_TEXT(spare->description, "described");
    assert_named(spare, "described");
    name_in_map(spare, "mapped");
    assert_named(spare, "mapped");
}

TEST(a_leaf_and_a_spine_are_replaced_at_once)
{
    build();
    scripted_unlink_all(rig.leaves[1]);
    scripted_unlink_all(rig.spines[1]);
    rig.spines[1] = scripted_add(rig.fabric, NODE_SWITCH, 2, FACTORY);
    scripted_link(rig.leaves[0], 5, rig.spines[1], 1);

    struct scripted_node *spare = fit_spare_leaf(FACTORY);
    for (uint8_t i = 0; i < 3; i++)
        scripted_link(spare, i + 1, rig.hosts[3 + i], 1);
    settle();
    assert_all_well();
}

TEST(a_leaf_that_takes_in_a_dead_leaf_s_hosts_is_no_spare)
{
    build();
    scripted_unlink_all(rig.leaves[1]);
    settle();
    scripted_link(rig.leaves[0], 6, rig.hosts[3], 1);
    scripted_link(rig.leaves[0], 7, rig.hosts[4], 1);
    settle();
    ck_assert_uint_eq(count_firing("SwitchLost"), 1);
    ck_assert_uint_eq(count_firing("CablingChanged"), 2);
    ck_assert_uint_eq(count_faults(), 3);
}

/* With the first host's alert already firing, or both in one go. */
TEST_TIMES(a_host_whose_port_another_has_taken_stays_down, 2)
{
    build();
    scripted_unlink_all(rig.hosts[3]);
    if (_i)
        settle();
    scripted_unlink_all(rig.hosts[4]);
    scripted_link(rig.leaves[1], 1, rig.hosts[4], 1);
    for (int round = 0; round < 2; round++) {
        settle();
        assert_contains(firing(), "warning LinkDown: node3 port 1 to leaf02 port 1 is down\n");
        ck_assert_uint_eq(count_firing("CablingChanged"), 1);
        ck_assert_uint_eq(count_faults(), 2);
        ck_assert_uint_eq(count_resolved("LinkDown"), 0);
        ck_assert_int_eq(end_value(rig.hosts[3], 1, PORT_STATE), LINK_DOWN);
        ck_assert_int_eq(subnet_value(SUBNET_LINKS_UP), 9);
        ck_assert_int_eq(subnet_value(SUBNET_LINKS_DOWN), 1);
        alerts_restart();
    }
}

/* The other host comes before the loss, or after it. */
TEST_TIMES(without_the_baseline_a_host_whose_port_is_taken_does_not_resolve, 2)
{
    build();
    scripted_unlink_all(rig.hosts[3]);
    for (int step = 0; step < 2; step++) {
        settle();
        if (step == _i) {
            scripted_unlink_all(rig.hosts[4]);
            scripted_link(rig.leaves[1], 1, rig.hosts[4], 1);
        } else {
            scratch_write("fabric.json", "{");
            scratch_write("fabric.json.copy", "");
            alerts_restart();
        }
    }
    settle();
    assert_contains(firing(), "warning LinkDown: ");
    ck_assert_uint_eq(count_resolved("LinkDown"), 0);
}

TEST(errors_of_the_old_link_are_not_put_on_the_new)
{
    build();
    rig.leaves[1]->ports[1].counters[PORT_SYMBOL_ERRORS] = 5000;
    settle();
    ck_assert_uint_eq(count_firing("SymbolErrors"), 1);
    scripted_unlink_all(rig.hosts[3]);
    scripted_unlink_all(rig.hosts[4]);
    scripted_link(rig.leaves[1], 1, rig.hosts[4], 1);
    settle();
    ck_assert_uint_eq(count_firing("SymbolErrors"), 0);
}

TEST(an_uplink_whose_port_a_host_has_taken_stays_critical)
{
    build();
    scripted_unlink(rig.leaves[1], 4);
    settle();
    scripted_unlink_all(rig.hosts[4]);
    scripted_link(rig.leaves[1], 4, rig.hosts[4], 1);
    settle();
    assert_contains(firing(), "critical LinkDown: ");
    ck_assert_uint_eq(count_faults(), 2);
    ck_assert_uint_eq(count_resolved("LinkDown"), 0);
    ck_assert_int_eq(subnet_value(SUBNET_LINKS_DOWN), 1);
}

static void require_labels_to_match_words(void *context, const struct alert *alert)
{
    (void)context;
    assert_contains(alert->texts[TEXT_SUMMARY], alert_label(alert, "peer_node"));
}

TEST(an_alert_never_names_one_far_end_and_is_labelled_with_another)
{
    build();
    rig.leaves[1]->ports[1].link.width[0] = 1;
    settle();
    ck_assert_uint_eq(count_firing("LinkDegraded"), 1);
    scripted_unlink_all(rig.hosts[3]);
    scripted_unlink_all(rig.hosts[4]);
    scripted_link(rig.leaves[1], 1, rig.hosts[4], 1);
    scripted_link(rig.leaves[1], 2, rig.hosts[3], 1);
    rig.leaves[1]->ports[1].counters[PORT_LINK_DOWNED]++;
    settle();
    ck_assert_uint_eq(count_firing("LinkDegraded"), 1);
    alerts_visit((struct alert_visitor){require_labels_to_match_words, NULL});
}

TEST(a_switch_in_a_dead_host_s_port_is_no_spare_card)
{
    build();
    scripted_unlink_all(rig.hosts[5]);
    settle();
    scripted_link(rig.leaves[1], 3, scripted_add(rig.fabric, NODE_SWITCH, 8, FACTORY), 1);
    settle();
    assert_contains(firing(), "warning LinkDown: node5 port 1 to leaf02 port 3 is down\n");
    ck_assert_uint_eq(count_firing("CablingChanged"), 1);
}

TEST(a_cable_on_a_port_that_the_spare_lacks_is_down)
{
    build();
    scripted_link(rig.leaves[1], 7, scripted_add(rig.fabric, NODE_ADAPTER, 1, "storage"), 1);
    settle();
    scripted_unlink_all(rig.leaves[1]);

    struct scripted_node *spare = fit_spare_leaf(FACTORY);
    spare->port_count = 6;
    for (uint8_t i = 0; i < 3; i++)
        scripted_link(spare, 1 + i, rig.hosts[3 + i], 1);
    settle();
    assert_contains(firing(), "warning LinkDown: leaf02 port 7 to storage port 1 is down\n");
    ck_assert_uint_eq(count_faults(), 1);
}
