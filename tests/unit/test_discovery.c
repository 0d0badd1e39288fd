/* Walking a scripted fabric. */
#include "tests/unit/sweep_rig.h"

/* One time-out, and a few brief waits. */
enum { RETRY_BUDGET_MS = MAD_USUAL_TIMEOUT_MS * 3 / 2 };

#define SMPS(attribute) rig.fabric->by_attribute[1][(attribute)&0xff]

TEST(split_ports_routers_aggregation_nodes_and_loops_are_found)
{
    rig_build(2, 1, 2);

    struct scripted_node *wide = scripted_add(rig.fabric, NODE_SWITCH, 145, "split");
    struct scripted_node *dual = scripted_add(rig.fabric, NODE_ADAPTER, 2, "dual");
    scripted_link(rig.leaves[1], 4, wide, 130);
    scripted_link(wide, 145, scripted_add(rig.fabric, NODE_ADAPTER, 1, "Aggregation Node"), 1);
    scripted_link(wide, 81, scripted_add(rig.fabric, NODE_ROUTER, 1, "router"), 1);
    scripted_link(wide, 10, wide, 11);
    scripted_link(wide, 1, dual, 2);
    scripted_link(rig.leaves[0], 4, dual, 1);
    for (int round = 0; round < 2; round++) {
        sweep();
        assert_all_well();
        ck_assert_int_eq(subnet_value(SUBNET_SWITCHES), 4);
        ck_assert_int_eq(subnet_value(SUBNET_ADAPTERS), 6);
        ck_assert_int_eq(subnet_value(SUBNET_ROUTERS), 1);
        ck_assert_int_eq(subnet_value(SUBNET_LINKS_UP), 12);
    }
}

static const struct {
    struct scripted_link link;
    const char *expected;
    const char *speed;
    int64_t lanes;
    int64_t gigabits;
    int64_t limited;
} modes[] = {
    {{.width = {2, 3, 3}, .speed = {1, 1, 1}}, "4X SDR", "SDR", 4, 8, ABSENT},
    {{.width = {4, 7, 7}, .speed = {2, 3, 3}}, "8X DDR", "DDR", 8, 32, ABSENT},
    {{.width = {8, 15, 15}, .speed = {4, 7, 7}}, "12X QDR", "QDR", 12, 96, ABSENT},
    {{.width = {2, 15, 15}, .speed = {4, 7, 7}}, "4X QDR", "QDR", 4, 32, ABSENT},
    {{{2, 3, 3}, {4, 7, 7}, .fdr10 = {1, 1, 1}}, "4X FDR10", "FDR10", 4, 40, ABSENT},
    {{{2, 3, 3}, {4, 7, 7}, .fdr10 = {0, 1, 1}}, "4X QDR", "QDR", 4, 32, ABSENT},
    {{{2, 3, 3}, {4, 7, 7}, .extended = {0, 1, 30}}, "4X QDR", "QDR", 4, 32, 1},
    {{{2, 3, 3}, {1, 7, 7}, .extended = {2, 7, 7}}, "4X EDR", "EDR", 4, 100, ABSENT},
    {{{2, 3, 3}, {1, 7, 7}, .extended = {2, 7, 3}}, "4X EDR", "EDR", 4, 100, 1},
    {{{2, 3, 3}, {1, 7, 7}, .extended = {0, 7, 7}}, "4X HDR", "SDR", 4, 8, ABSENT},
    {{{16, 17, 17}, {1, 7, 7}, .extended = {4, 7, 7}}, "2X HDR", "HDR", 2, 100, ABSENT},
    {{{1, 3, 1}, {1, 7, 7}, .extended = {4, 7, 7}}, "4X HDR", "HDR", 1, 50, ABSENT},
    {{{2, 19, 19}, {1, 1, 1}, .extended = {8, 15, 15}}, "4X NDR", "NDR", 4, 400, ABSENT},
    {{{2, 3, 3}, {1, 1, 1}, {8, 8, 8}, .second = {1, 1, 1}}, "4X XDR", "XDR", 4, 800, ABSENT},
    {{{1, 1, 1}, {1, 1, 1}, {8, 8, 8}, .second = {1, 1, 1}}, "1X XDR", "XDR", 1, 200, ABSENT},
};

TEST_EACH(widths_and_speeds_are_decoded_and_judged, modes)
{
    rig_build(1, 1, 3);
    rig.leaves[0]->device_id = 0xc738;
    rig.hosts[2]->device_id = 0x1003;
    rig.leaves[0]->ports[3].link = rig.hosts[2]->ports[1].link = modes[_i].link;
    for (int round = 0; round < 3; round++) {
        const struct scripted_node *node = round % 2 ? rig.hosts[2] : rig.leaves[0];
        unsigned port = round % 2 ? 1 : 3;

        sweep();
        ck_assert_str_eq(end_label(node, port, END_LABEL_SPEED), modes[_i].speed);
        ck_assert_str_eq(end_label(node, port, END_LABEL_EXPECTED_LINK), modes[_i].expected);
        ck_assert_int_eq(end_value(node, port, PORT_LANES), modes[_i].lanes);
        ck_assert_int_eq(end_value(node, port, PORT_RATE), modes[_i].gigabits * 125000000);
        ck_assert_int_eq(end_value(node, port, PORT_LIMITED), modes[_i].limited);
    }
}

TEST(an_older_far_end_lowers_what_is_expected)
{
    rig_build(1, 1, 3);
    rig.leaves[0]->ports[3].link.extended[0] = 2;
    memcpy(rig.hosts[2]->ports[1].link.extended, (uint8_t[]){2, 3, 3}, 3);
    sweep();
    ck_assert_str_eq(end_label(rig.leaves[0], 3, END_LABEL_EXPECTED_LINK), "4X EDR");
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_LIMITED), ABSENT);
}

TEST(names_stay_text_and_are_no_identity)
{
    static const char *const names[] = {"", "  a \"b\"\\ ", "\xff\n\x1b", "host"};

    rig_build(2, 1, 4);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        text_copy(rig.hosts[i + 1]->description, 65, names[i]);
    memset(rig.hosts[5]->description, 'x', 64);
    sweep();
    assert_all_well();
    ck_assert_uint_eq(strlen(end_label(rig.hosts[5], 1, END_LABEL_NODE)), 64);

    /* And so they come back from the state file. */
    scripted_unlink(rig.hosts[3], 1);
    rig_restart();
    sweep();
    const char *text = render(rig.view);
    assert_contains(text, "node=\"a \\\"b\\\"\\\\\",port=\"1\"} 4\n");
    assert_contains(text, "node=\"\\\\xff\\n\\\\x1b\",port=\"1\"} 1\n");
    assert_lacks(text, "5ec2e7");
}

TEST(a_steady_sweep_asks_who_is_there_only_where_something_changed)
{
    rig_build(4, 2, 4);
    sweep();
    sweep();
    ck_assert_uint_eq(SMPS(SMP_NODE_INFO), 1 + 6); /* ourselves, and each switch as it is entered */
    ck_assert_uint_eq(SMPS(SMP_NODE_DESCRIPTION), 0);

    scripted_link(rig.leaves[3], 7, scripted_add(rig.fabric, NODE_ADAPTER, 1, "new"), 1);
    sweep();
    assert_all_well();
    ck_assert_uint_eq(SMPS(SMP_NODE_INFO), 1 + 6 + 1);
    ck_assert_uint_eq(SMPS(SMP_NODE_DESCRIPTION), 1);

    text_copy(rig.hosts[9]->description, 65, "renamed");
    full_sweep();
    ck_assert_str_eq(end_label(rig.leaves[2], 2, END_LABEL_PEER_NODE), "renamed");
}

TEST(a_subnet_is_swept_once_and_from_the_other_port_if_one_fails)
{
    rig_build(2, 2, 4);
    sweep();
    full_sweep();
    unsigned alone = rig.fabric->sent;

    rig_add_local_port(1, rig.hosts[5]);
    full_sweep();
    ck_assert_uint_eq(rig.fabric->sent, alone + 2); /* a look at the second port */

    scripted_unlink(rig.hosts[0], 1);
    sweep();
    ck_assert_int_eq(subnet_value(SUBNET_LINKS_UP), 11);
    ck_assert_int_eq(subnet_value(SUBNET_LINKS_DOWN), 1);
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_SYMBOL_ERRORS), 0);
    const char *text = render(rig.view);
    assert_contains(text, "prefix=\"0xfe80000000000000\",device=\"hca1\",port=\"1\"} 1");
}

TEST(local_ports_are_chosen_by_link_layer_and_by_setting)
{
    rig_build(1, 1, 2);

    struct scripted_node *storage = scripted_add(rig.fabric, NODE_SWITCH, 2, "storage");
    struct scripted_node *second = scripted_add(rig.fabric, NODE_ADAPTER, 1, "second");
    scripted_link(storage, 1, second, 1);
    rig_add_local_port(1, second);
    sweep();
    assert_all_well();
    ck_assert_uint_eq(count_rows(&subnet_schema, SUBNET_COLLECTED, 1), 2);
    ck_assert_uint_eq(count_rows(&subnet_schema, SUBNET_MASTERS, 1), 1);

    names_add(&rig.config.ports, "hca1:1", 0);
    rig_restart();
    sweep();
    ck_assert_int_eq(end_value(storage, 1, PORT_STATE), LINK_ACTIVE);
    ck_assert_int_eq(end_value(rig.leaves[0], 2, PORT_STATE), ABSENT);

    names_fini(&rig.config.ports);
    scratch_write("class/infiniband/hca1/ports/1/link_layer", "Ethernet\n");
    rig_restart();
    sweep();
    ck_assert_int_eq(end_value(storage, 1, PORT_STATE), ABSENT);
    ck_assert_int_eq(end_value(rig.leaves[0], 2, PORT_STATE), LINK_ACTIVE);
}

TEST(an_m_key_opens_a_protected_fabric)
{
    rig_build(1, 1, 2);
    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next)
        node->m_key = 0x1122334455667788;
    rig.expected_result = -ENODEV;
    sweep();
    ck_assert_uint_eq(count_rows(&end_schema, PORT_INFO, 1), 0);
    mad_ports_set_m_key(rig.mad_ports, 0x1122334455667788);
    sweep();
    assert_all_well();
}

/* 21 of 2,144 nodes: hosts alone, or with a switch among them. */
TEST_TIMES(silent_nodes_cost_at_most_one_retry_budget, 2)
{
    rig_build(64, 32, 32);
    sweep();
    sweep();
    uint64_t healthy_ms = rig.took_ms;

    for (unsigned i = 0; i < 21; i++)
        (i == 0 && _i ? rig.spines[5] : rig.hosts[2047 - 100 * i])->silent = true;
    for (int round = 0; round < 4; round++) {
        sweep();
        ck_assert_uint_le(rig.took_ms, healthy_ms + RETRY_BUDGET_MS);
        ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 0), 21);
        ck_assert_int_eq(subnet_value(SUBNET_LINKS_UP), 4096);
        ck_assert_uint_eq(count_rows(&end_schema, PORT_SYMBOL_ERRORS, 0),
                          8192 - (_i ? 20 + 64 : 21));
    }
    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next)
        node->silent = false;
    sweep();
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 1), 2144);
}

/* Also just after a restart, when the far ends are known only from the baseline. */
TEST_TIMES(a_silent_switch_is_not_lost_and_what_it_hides_is_not_down, 2)
{
    rig_build(3, 2, 2);
    sweep();
    rig.leaves[2]->silent = true;
    if (_i)
        rig_restart();
    for (int round = 0; round < 3; round++) {
        sweep();
        ck_assert_int_eq(node_value(rig.leaves[2], NODE_RESPONSIVE), 0);
        ck_assert_int_eq(node_value(rig.leaves[2], NODE_LOST), ABSENT);
        ck_assert_int_eq(end_value(rig.leaves[2], 3, PORT_STATE), LINK_ACTIVE);
        ck_assert_int_eq(end_value(rig.hosts[4], 1, PORT_STATE), ABSENT);
        ck_assert_int_eq(node_value(rig.hosts[4], NODE_RESPONSIVE), ABSENT);
        ck_assert_int_eq(subnet_value(SUBNET_LINKS_DOWN), 0);
        ck_assert_int_eq(subnet_value(SUBNET_LINKS_UNKNOWN), 2);
    }
    rig.leaves[2]->silent = false;
    sweep();
    assert_all_well();
}

TEST_TIMES(a_far_end_that_never_says_who_it_is_is_named_by_its_cable, 2)
{
    rig_build(1, 1, 3);
    rig.hosts[2]->silent = _i;
    rig.hosts[2]->arrival_port = 200; /* of its one */
    sweep();
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_PEER_UNRESPONSIVE), 1);
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_SYMBOL_ERRORS), 0);
    ck_assert_str_eq(end_label(rig.leaves[0], 3, END_LABEL_PEER_GUID), "");
}

TEST(two_adapters_with_one_guid)
{
    rig_build(2, 1, 3);
    rig.hosts[5]->guid = rig.hosts[2]->guid;
    for (int round = 0; round < 3; round++) {
        (round == 2 ? full_sweep : sweep)();
        ck_assert_int_eq(node_value(rig.hosts[2], NODE_DUPLICATE_GUID), 1);
        ck_assert_int_eq(end_value(rig.leaves[1], 3, PORT_PEER_DUPLICATE), 1);
        ck_assert_str_eq(end_label(rig.hosts[2], 1, END_LABEL_PEER_GUID),
                         end_label(rig.hosts[1], 1, END_LABEL_PEER_GUID));
    }
    rig.hosts[5]->guid = 0xabc00;
    sweep();
    assert_all_well();
}

/* The second is entered through a port that the first has in use, or has free. */
TEST_TIMES(two_switches_with_one_guid, 2)
{
    rig_build(2, 2, 2);

    struct scripted_node *twin = scripted_add(rig.fabric, NODE_SWITCH, 6, "twin");
    twin->guid = rig.leaves[0]->guid;
    scripted_link(rig.leaves[1], 5, twin, _i ? 6 : 3);
    for (int round = 0; round < 3; round++) {
        sweep();
        ck_assert_int_eq(node_value(twin, NODE_DUPLICATE_GUID), 1);
        ck_assert_int_eq(end_value(rig.leaves[1], 5, PORT_STATE), LINK_ACTIVE);
        ck_assert_int_eq(end_value(rig.leaves[1], 5, PORT_PEER_DUPLICATE), 1);
    }
}

TEST(a_hung_sm_is_no_master)
{
    rig_build(1, 1, 3);
    rig.hosts[1]->ports[1].sm_hangs = true;
    sweep();
    assert_all_well();
    ck_assert_int_eq(subnet_value(SUBNET_MASTERS), 0);
    ck_assert_uint_eq(count_rows(&manager_schema, MANAGER_UP, 0), 1);

    scripted_set_master(rig.fabric, rig.spines[0], 0);
    sweep();
    ck_assert_int_eq(subnet_value(SUBNET_MASTERS), 1);
}

static unsigned pick(unsigned *seed, unsigned count)
{
    *seed = *seed * 1103515245 + 12345;
    return (*seed >> 16) % count;
}

static void swap_cables(struct scripted_node *one, uint8_t port, struct scripted_node *other,
                        uint8_t other_port)
{
    struct scripted_port first = one->ports[port];
    struct scripted_port second = other->ports[other_port];

    if (&one->ports[port] == &other->ports[other_port])
        return;
    scripted_link(one, port, second.peer, second.peer_port);
    scripted_link(other, other_port, first.peer, first.peer_port);
    one->ports[port].counters[PORT_LINK_DOWNED]++;
    other->ports[other_port].counters[PORT_LINK_DOWNED]++;
}

/* Cables are swapped between two sweeps, so that no link is ever seen down. */
TEST_TIMES(any_recabling_is_followed_despite_lost_and_reordered_replies, 20)
{
    unsigned seed = (unsigned)_i;
    struct error error;

    rig_build(4, 3, 4);
    sweep();
    for (int round = 0; round < 10; round++) {
        unsigned first = pick(&seed, 2) ? 1 : 5;

        swap_cables(rig.leaves[pick(&seed, 4)], (uint8_t)(first + pick(&seed, 2)),
                    rig.leaves[pick(&seed, 4)], (uint8_t)(first + pick(&seed, 2)));
        for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next) {
            node->lose_next = pick(&seed, MAD_ATTEMPTS);
            node->extra_latency_ms = pick(&seed, 20);
            node->ports[1].counters[PORT_SYMBOL_ERRORS] += pick(&seed, 9);
        }
        sweep();
        sweep();
        ck_assert_int_eq(sweeper_accept(rig.sweeper, &(struct acceptance){0}, &error), 0);
        sweep();
        assert_all_well();
    }
}
