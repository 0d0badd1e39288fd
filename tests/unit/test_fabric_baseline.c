/* The fabric's baseline, and the files that feed it. */
#include "collectors/base/mem.h"
#include "collectors/fabric/topology_file.h"
#include "tests/unit/sweep_rig.h"

#include <sys/resource.h>
#include <unistd.h>

enum { DAY_S = 24 * 60 * 60 };

static struct error error;

static void accept_all(void)
{
    size_t ends;

    ck_assert_int_eq(sweeper_accept(rig.sweeper, (struct fabric_scope){0}, &ends, &error), 0);
    sweep();
}

static void unlink_all(struct scripted_node *node)
{
    for (uint8_t port = 1; port <= node->port_count; port++)
        scripted_unlink(node, port);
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
    int err = sweeper_sweep(rig.sweeper, &(struct sweep_order){.now = rig.now});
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
    unlink_all(rig.hosts[2]);
    unlink_all(rig.spines[1]);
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
    unlink_all(rig.hosts[2]);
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

    unlink_all(rig.leaves[1]);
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
    unlink_all(rig.spines[0]);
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

TEST(a_topology_is_the_same_in_any_order)
{
    static const char leaf[] = "Switch 8 \"S-0000000000000010\"\n[1] \"H-0000000000000020\"[1]\n";
    static const char host[] = "Ca 1 \"H-0000000000000020\"\n[1] \"S-0000000000000010\"[1]\n";
    struct model *one;
    struct model *other;

    ck_assert_int_eq(topology_file_load(scratch_write("f", leaf), &one, &error), 0);
    ck_assert_int_eq(topology_file_load(scratch_write("f", host), &other, &error), 0);
    ck_assert_uint_eq(one->declared_from, other->declared_from);
    model_free(one);
    model_free(other);
}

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
    rig_restart();
    sweep();
    assert_all_well();
}

static const char *const bad_topologies[][2] = {
    {"# nothing\n", "lists no cable"},
    {"\n[1] \"S-01\"[1]", "f:2: a port before any Switch"},
    {"Switch 8 \"leaf01\"", "f:1: expected a node such as"},
    {"Switch 800 \"S-01\"", "ports up to 254"},
    {"Switch 8 \"S-01\"\n[0] \"H-02\"[1]", "f:2: expected a port from [1] to [254]"},
    {"Switch 8 \"S-01\"\n[1] \"H-02\"[", "f:2: expected the far end's port"},
    {"Switch 8 \"S-01\"\n[1] \"H-01\"[1]", "another kind of node"},
    {"Switch 8 \"S-01\"\n[1] \"H-02\"[1]\n[2] \"H-02\"[1]", "f:3: an earlier line cables"},
    {"SW 12 1 0x01 4x QDR - CA", "no line of ibnetdiscover's output"},
};

TEST_EACH(a_bad_topology_is_refused_with_its_line, bad_topologies)
{
    struct model *model;

    ck_assert_int_ne(topology_file_load(scratch_write("f", bad_topologies[_i][0]), &model, &error),
                     0);
    assert_contains(error.text, bad_topologies[_i][1]);
}

static const char *const name_lines[][2] = {
    {"0x0002c903007b78b0 \"leaf 01\"", "leaf 01"},
    {"  0X2C903007B78B0\t\" a # b \"  # rack 7", "a # b"},
    {"0002c903007b78b0 bare name # comment", "bare name"},
    {"0002:c903:007b:78b0 \"caf\xe9\"", "caf\xe9"},
    {"bad line\n0x0002c903007b78b0 \"first\"\n0x0002c903007b78b0 \"second\"", "first"},
    {"0x0002c903007b78b0 \"open", NULL},
    {"0x0002c903007b78b0 \"\"", NULL},
    {"0x0002c903007b78b0", NULL},
    {"# 0x0002c903007b78b0 \"off\"", NULL},
};

TEST_EACH(the_name_map_takes_what_people_write, name_lines)
{
    struct name_map *map;

    ck_assert_int_eq(name_map_load(scratch_write("f", name_lines[_i][0]), &map, &error), 0);
    ck_assert_pstr_eq(name_map_find(map, 0x0002c903007b78b0), name_lines[_i][1]);
    name_map_free(map);
}

TEST(an_m_key_is_read_but_never_quoted)
{
    uint64_t key;

    ck_assert_int_eq(m_key_load(scratch_write("f", "0xFEDCBA9876543210\r\n"), &key, &error), 0);
    ck_assert_uint_eq(key, 0xfedcba9876543210);
    ck_assert_int_ne(m_key_load(scratch_write("f", "m_key 0x5ec2e7"), &key, &error), 0);
    assert_lacks(error.text, "5ec2e7");
    ck_assert_int_ne(m_key_load(scratch_write("f", "0000000000000010"), &key, &error), 0);
    ck_assert_int_ne(m_key_load(scratch_write("f", "1234567890123456"), &key, &error), 0);
}
