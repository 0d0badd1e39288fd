/* The fabric's baseline. */
#include "collectors/base/mem.h"
#include "tests/unit/alert_rig.h"

#include <sys/resource.h>
#include <unistd.h>

enum { DAY_S = 24 * 60 * 60 };

static struct error error;

static void accept_all(void)
{
    ck_assert_int_eq(sweeper_accept(rig.sweeper, &(struct acceptance){0}, &error), 0);
    sweep();
}

TEST(a_cable_is_forgotten_after_thirty_days_down_even_across_restarts)
{
    rig_build(1, 1, 3);
    sweep();
    scripted_unlink(rig.hosts[2], 1);
    sweep();
    rig.now += 30 * DAY_S - 60;
    rig_restart();
    sweep();
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_STATE), LINK_DOWN);
    rig.now += 60;
    sweep();
    assert_all_well();
    ck_assert_int_eq(node_value(rig.hosts[2], NODE_INFO), ABSENT);
}

static void pull_a_host_s_cable(void)
{
    rig_build(1, 1, 3);
    sweep();
    scripted_unlink(rig.hosts[2], 1);
    sweep();
}

TEST(state_files_removed_under_a_running_daemon_are_written_again)
{
    pull_a_host_s_cable();
    ck_assert_int_eq(unlink(scratch_write("fabric.json", "")), 0);
    ck_assert_int_eq(unlink(scratch_write("fabric.json.copy", "")), 0);
    sweep();
    rig_restart();
    sweep();
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_STATE), LINK_DOWN);
}

TEST(a_state_file_that_could_not_be_opened_once_is_read_later)
{
    struct rlimit usual;

    pull_a_host_s_cable();
    rig_restart();
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &usual), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){.rlim_max = usual.rlim_max}), 0);
    struct sweep_order order = rig_order();
    int err = sweeper_sweep(rig.sweeper, &order);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &usual), 0);
    ck_assert_int_eq(err, -ENODEV);
    sweep();
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_STATE), LINK_DOWN);
}

TEST(the_best_rate_outlives_a_restart_and_a_lower_setting)
{
    rig_build(1, 1, 3);
    sweep();
    memcpy(rig.leaves[0]->ports[3].link.extended, (uint8_t[]){2, 7, 3}, 3);
    rig.hosts[2]->ports[1].link.extended[0] = 2;
    rig_restart();
    sweep();
    ck_assert_str_eq(end_label(rig.hosts[2], 1, END_LABEL_EXPECTED_LINK), "4X HDR");
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_LIMITED), ABSENT);
    accept_all();
    ck_assert_str_eq(end_label(rig.hosts[2], 1, END_LABEL_EXPECTED_LINK), "4X EDR");
}

/* Swapped between two sweeps, or seen down first. */
TEST_TIMES(a_spare_card_or_switch_is_no_change_of_cabling, 2)
{
    rig_build(2, 2, 3);
    sweep();

    struct scripted_node *card = scripted_add(rig.fabric, NODE_ADAPTER, 1, "spare");
    struct scripted_node *spine = scripted_add(rig.fabric, NODE_SWITCH, 2, "spare");
    scripted_unlink_all(rig.hosts[2]);
    scripted_unlink_all(rig.spines[1]);
    if (_i) {
        sweep();
        ck_assert_int_eq(node_value(rig.spines[1], NODE_LOST), 1);
    }
    scripted_link(rig.leaves[0], 3, card, 1);
    for (uint8_t i = 0; i < 2; i++)
        scripted_link(rig.leaves[i], 5, spine, i + 1);
    sweep();
    assert_all_well();
}

TEST(a_host_on_another_port_is_a_change_and_not_a_cable_down)
{
    rig_build(2, 1, 3);
    sweep();
    scripted_unlink_all(rig.hosts[2]);
    scripted_link(rig.leaves[1], 5, rig.hosts[2], 1);
    for (int round = 0; round < 2; round++) {
        sweep();
        ck_assert_uint_eq(count_rows(&end_schema, PORT_CABLING_CHANGED, 1), 3);
        ck_assert_str_eq(end_label(rig.hosts[2], 1, END_LABEL_EXPECTED_PEER + 2), "3");
        ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_STATE), LINK_DOWN);
        ck_assert_int_eq(subnet_value(SUBNET_LINKS_UP), 8);
        ck_assert_int_eq(subnet_value(SUBNET_LINKS_DOWN), 0);
        rig_restart();
    }
    sweep();
    accept_all();
    assert_all_well();
}

TEST(accepting_a_partial_view_forgets_nothing_that_was_hidden)
{
    rig_build(2, 1, 3);
    sweep();
    rig.leaves[1]->silent = true;
    sweep();
    accept_all();
    ck_assert_int_eq(subnet_value(SUBNET_LINKS_UNKNOWN), 3);

    scripted_unlink_all(rig.leaves[1]);
    sweep();
    accept_all();
    assert_all_well();
}

TEST(a_subnet_keeps_its_name_when_its_lowest_switch_goes)
{
    rig_build(2, 2, 2);
    sweep();

    char *name = mem_strdup(end_label(rig.hosts[3], 1, END_LABEL_SUBNET));
    struct short_text lowest = text_of_guid(rig.spines[0]->guid);
    ck_assert_str_eq(name, lowest.text);
    scripted_unlink_all(rig.spines[0]);
    sweep();
    accept_all();
    rig_restart();
    sweep();
    ck_assert_str_eq(end_label(rig.hosts[3], 1, END_LABEL_SUBNET), name);
    free(name);
}

/* The leaf is 0x300, and its fourth port is free. */
static const char declared[] =
    "Switch 6 \"S-0000000000000300\" # \"leaf\" base port 0 lid 1 lmc 0\n"
    "[2] \"H-0000000000000400\"[1](401) # \"host\" lid 4 4xEDR\n"
    "[4][ext 1] \"H-00000000000abc00\"[2] # \"promised\" lid 9 4xNDR s=1 w=2\n";

TEST(declared_cables_are_never_forgotten_and_acceptance_builds_on_them)
{
    rig_build(1, 1, 2);
    rig.config.topology = mem_strdup(scratch_write("topology", declared));
    sweep();
    rig.now += 99 * DAY_S;
    sweep();
    ck_assert_str_eq(end_label(rig.hosts[1], 1, END_LABEL_EXPECTED_LINK), "4X EDR");
    ck_assert_str_eq(end_label(rig.leaves[0], 4, END_LABEL_PEER_NODE), "promised");
    ck_assert_int_eq(end_value(rig.leaves[0], 4, PORT_STATE), LINK_DOWN);
    ck_assert_int_eq(end_value(rig.leaves[0], 4, PORT_EXPECTED_RATE), 50000000000);
    accept_all();
    ck_assert_int_eq(end_value(rig.leaves[0], 4, PORT_STATE), LINK_DOWN);
    accept_by_name();
    rig_restart();
    sweep();
    assert_all_well();
}

/* The switch died before the boot or after it; the clock is set while ibwatch runs or is stopped.
 */
TEST_TIMES(a_clock_that_is_set_forgets_nothing, 4)
{
    rig_build(2, 1, 3);
    sweep();
    scripted_unlink_all(rig.leaves[1]);
    if (_i & 1)
        sweep();
    rig.clock_error = -400L * DAY_S;
    rig_restart();
    sweep();
    rig.clock_error = 0;
    if (_i & 2)
        rig_restart();
    sweep();
    rig.now += 29 * DAY_S;
    sweep();
    ck_assert_int_eq(node_value(rig.leaves[1], NODE_LOST), 1);
    rig.now += DAY_S;
    sweep();
    ck_assert_int_eq(node_value(rig.leaves[1], NODE_INFO), ABSENT);
}

TEST(a_step_a_little_longer_than_the_wait_forgets_nothing)
{
    pull_a_host_s_cable();
    rig.clock_error = 31 * DAY_S;
    sweep();
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_STATE), LINK_DOWN);
}

TEST(a_lost_baseline_resolves_nothing_that_rested_on_it)
{
    rig_build(3, 1, 3);
    alerts_begin();
    sweep();
    scripted_unlink_all(rig.leaves[2]);
    scripted_unlink(rig.hosts[2], 1);
    scripted_link(rig.leaves[1], 1, rig.hosts[4], 1);
    scripted_link(rig.leaves[1], 2, rig.hosts[3], 1);
    rig.leaves[1]->ports[3].link.extended[0] = rig.hosts[5]->ports[1].link.extended[0] = 2;
    rig.hosts[5]->device_id = 0x101b;
    settle();
    ck_assert_uint_eq(count_faults(), 5);

    scratch_write("fabric.json", "{");
    scratch_write("fabric.json.copy", "");
    alerts_restart();
    settle();
    assert_contains(firing(), "cannot read its state file fabric.json\n");
    ck_assert_uint_eq(count_faults(), 6);

    scripted_link(rig.leaves[0], 3, rig.hosts[2], 1);
    settle();
    ck_assert_uint_eq(count_firing("LinkDown"), 0);
}

/* They have none of our nodes; only this host; or one adapter that has been moved here. */
static const char *const other_fabrics[] = {
    "Switch 8 \"S-abc\"\n[1] \"H-def\"[1]\n",
    "Switch 8 \"S-abc\"\n[1] \"H-100\"[1]\n",
    "Switch 8 \"S-abc\"\n[1] \"H-def\"[1]\n[2] \"H-%lx\"[1]\n",
};

TEST_EACH(a_topology_file_of_another_fabric_is_named_and_replaces_nothing, other_fabrics)
{
    pull_a_host_s_cable();
    alerts_begin();

    char *text = mem_format(other_fabrics[_i], rig.hosts[1]->guid);
    rig.config.topology = mem_strdup(scratch_write("other.topo", text));
    free(text);
    rig_restart();
    settle();
    assert_contains(firing(), "other.topo on here describes another fabric\n");
    ck_assert_uint_eq(count_firing("LinkDown"), 1);
    ck_assert_uint_eq(count_faults(), 2);
}
