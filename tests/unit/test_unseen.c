/* What a sweep could not see is unknown: neither well nor broken. */
#include "tests/unit/alert_rig.h"

#include <errno.h>

/* Two leaves, with hosts on ports 1 to 3 and spines on 4 and 5. */
static void build(void)
{
    rig_build(2, 2, 3);
    alerts_begin();
}

static void sweep_in_part(void)
{
    rig.expected_result = -ETIME;
    sweep();
}

/* The master is behind that port, which was seen before or never. */
TEST_TIMES(a_port_that_cannot_be_read_leaves_the_sweep_incomplete, 2)
{
    build();
    if (_i)
        settle();
    rig.leaves[0]->ignored_attribute = SMP_PORT_INFO;
    rig.leaves[0]->ignored_port = 2;
    for (int round = 0; round < 3; round++)
        sweep_in_part();
    ck_assert_uint_eq(rig.topology->unasked, 1);
    ck_assert(!rig.topology->subnets[0].is_whole);
    ck_assert_uint_eq(count_firing("NoMasterSM"), 0);
}

static void unplug_midway(const struct scripted_node *to, const uint8_t *mad)
{
    (void)to;
    (void)mad;
    rig.fabric->unplugged |= rig.fabric->sent >= 12;
}

TEST(a_card_that_goes_during_the_sweep_leaves_it_incomplete)
{
    build();
    rig.is_command = true;
    rig.fabric->before_request = unplug_midway;
    sweep_in_part();
    ck_assert_uint_eq(count_firing("NoMasterSM"), 0);
}

static unsigned reads;

static void lose_the_second_read(const struct scripted_node *to, const uint8_t *mad)
{
    if (to == rig.spines[0] && mad[1] != CLASS_PERFORMANCE && mad[17] == SMP_PORT_INFO &&
        mad[23] == 2 && ++reads == 2) {
        rig.spines[0]->ports[2].state = LINK_ACTIVE;
        rig.spines[0]->lose_next = MAD_ATTEMPTS;
    }
}

TEST(crossed_cables_whose_ends_disagree_do_not_hang_the_verdicts)
{
    build();
    settle();
    scripted_unlink(rig.leaves[1], 4);
    scripted_unlink(rig.leaves[1], 5);
    settle();
    scripted_link(rig.leaves[1], 4, rig.spines[1], 2);
    scripted_link(rig.leaves[1], 5, rig.spines[0], 2);
    rig.spines[0]->ports[2].state = LINK_DOWN;
    rig.fabric->before_request = lose_the_second_read;
    settle();
    ck_assert_uint_ge(reads, 2);
    ck_assert_uint_eq(count_firing("CablingChanged"), 2);
}

TEST(a_leaf_with_one_uplink_down_and_one_to_a_silent_spine_is_not_lost)
{
    build();
    settle();
    scripted_unlink(rig.leaves[1], 4);
    rig.spines[1]->silent = true;
    settle();
    ck_assert_uint_eq(count_firing("SwitchLost"), 0);
    ck_assert_uint_eq(count_firing("LinkDown"), 1);
}

TEST(a_switch_that_is_lost_stays_so_when_a_spine_falls_silent)
{
    build();
    settle();
    scripted_unlink_all(rig.leaves[1]);
    settle();
    rig.spines[1]->silent = true;
    settle();
    ck_assert_uint_eq(count_firing("SwitchLost"), 1);
}

static void kill_the_leaf_before_its_host_answers(const struct scripted_node *to,
                                                  const uint8_t *mad)
{
    if (to == rig.hosts[5] && mad[1] == CLASS_PERFORMANCE)
        scripted_unlink_all(rig.leaves[1]);
}

static void expect_switch_lost(void *context, const struct alert *alert)
{
    (void)context;
    ck_assert(alert->rule == rule_find("SwitchLost") || alert_severity(alert) == SEVERITY_INFO);
}

/* In that one sweep, its hosts seem to have a link and not to answer. */
TEST(a_switch_that_dies_during_a_sweep_leaves_nothing_pending)
{
    build();
    settle();
    rig.fabric->before_request = kill_the_leaf_before_its_host_answers;
    settle();
    settle();
    ck_assert_uint_eq(count_firing("SwitchLost"), 1);
    alerts_visit((struct alert_visitor){expect_switch_lost, NULL});
}

TEST(a_master_that_was_never_seen_may_be_behind_a_silent_switch)
{
    build();
    rig.hosts[1]->ports[1].has_sm = false;
    scripted_set_master(rig.fabric, rig.hosts[4], 1);
    rig.config.topology = rig_write_topology(false);
    rig.leaves[1]->silent = true;
    settle();
    ck_assert_uint_eq(count_firing("NoMasterSM"), 0);
    ck_assert_uint_eq(count_firing("NodeUnresponsive"), 1);
}

TEST_TIMES(a_shard_finds_a_new_master_on_another_shard_s_host, 3)
{
    build();
    rig.config.shard = "0/4";
    full_sweep();
    rig.hosts[1]->ports[1].has_sm = false;
    scripted_set_master(rig.fabric, rig.hosts[3 + _i], 1);
    settle();
    ck_assert_int_eq(subnet_value(SUBNET_MASTERS), 1);
}

TEST(a_host_that_was_silent_for_a_month_is_not_forgotten_as_it_goes_down)
{
    build();
    settle();
    scripted_unlink_all(rig.hosts[4]);
    sweep();
    rig.hosts[4]->silent = true;
    scripted_link(rig.leaves[1], 2, rig.hosts[4], 1);
    settle();
    rig.now += (uint64_t)31 * 86400;
    settle();
    scripted_unlink_all(rig.hosts[4]);
    settle();
    ck_assert_uint_eq(count_firing("LinkDown"), 1);
}
