/* What happens while a sweep is under way, and the bounds that a sweep keeps to. */
#include "collectors/base/clock.h"
#include "tests/unit/sweep_rig.h"

enum { CLASS_OFFSET = 1, ATTRIBUTE_OFFSET = 17 };

static void swap_lids(struct scripted_port *one, struct scripted_port *other)
{
    uint16_t lid = one->lid;

    one->lid = other->lid;
    other->lid = lid;
}

TEST(counters_are_dropped_unless_the_adapter_confirms_its_lid)
{
    rig_build(1, 1, 4);
    rig.hosts[3]->ports[1].counters[PORT_SYMBOL_ERRORS] = 999;
    sweep();
    swap_lids(&rig.hosts[2]->ports[1], &rig.hosts[3]->ports[1]);
    rig.hosts[2]->m_key = 5;
    sweep();
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_SYMBOL_ERRORS), ABSENT);
    ck_assert_int_eq(end_value(rig.hosts[3], 1, PORT_SYMBOL_ERRORS), 999);
}

static void swap_the_spines_lids(const struct scripted_node *to, const uint8_t *mad)
{
    if (to != rig.spines[1] || mad[CLASS_OFFSET] != CLASS_PERFORMANCE)
        return;
    swap_lids(&rig.spines[0]->ports[0], &rig.spines[1]->ports[0]);
    rig.fabric->before_request = NULL;
}

TEST(a_switch_whose_lid_changes_during_the_sweep_gets_no_other_switch_s_counters)
{
    rig_build(4, 2, 2);
    for (unsigned port = 1; port <= 4; port++)
        rig.spines[0]->ports[port].counters[PORT_SYMBOL_ERRORS] = 999;
    sweep();
    rig.fabric->before_request = swap_the_spines_lids;
    sweep();
    for (unsigned port = 1; port <= 4; port++)
        ck_assert_int_eq(end_value(rig.spines[1], port, PORT_SYMBOL_ERRORS), ABSENT);
    sweep();
    assert_all_well();
    ck_assert_uint_eq(count_rows(&end_schema, PORT_CLEARS, 1), 0);
}

TEST(far_ends_that_do_not_answer_cannot_draw_a_first_sweep_out)
{
    rig_build(16, 2, 32);
    for (unsigned i = 2; i < 512; i++)
        rig.hosts[i]->silent = true;
    rig.expected_result = -ETIME;
    sweep();
    ck_assert_uint_le(rig.took_ms, 20 * SECOND_MS);
}

static atomic_bool cancelled;

static void cancel_at_the_second_leaf(const struct scripted_node *to, const uint8_t *mad)
{
    (void)mad;
    ck_assert(!cancelled);
    cancelled = to == rig.leaves[1];
}

TEST(a_cancelled_sweep_sends_nothing_more_and_blames_nobody)
{
    rig_build(4, 2, 4);
    sweep();
    rig.fabric->before_request = cancel_at_the_second_leaf;

    struct sweep_order order = rig_order();
    order.cancelled = &cancelled;
    ck_assert_int_eq(sweeper_sweep(rig.sweeper, &order), -ECANCELED);
    rig.fabric->before_request = NULL;
    sweep();
    assert_all_well();
}

TEST(a_full_walk_asks_again_for_what_was_refused)
{
    rig_build(1, 1, 4);

    uint64_t *counters = rig.leaves[0]->ports[3].counters;
    rig.leaves[0]->refused_attribute = PMA_DISCARD_DETAILS;
    counters[PORT_TRANSMIT_DISCARDS] = counters[PORT_TRANSMIT_INACTIVE_DISCARDS] = 5;
    sweep();
    rig.leaves[0]->refused_attribute = 0;
    sweep();
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_TRANSMIT_INACTIVE_DISCARDS), ABSENT);
    full_sweep();
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_TRANSMIT_INACTIVE_DISCARDS), 5);
}

static void plug_in_a_late_uplink(const struct scripted_node *to, const uint8_t *mad)
{
    if (to != rig.leaves[1] || mad[ATTRIBUTE_OFFSET] != SMP_PORT_INFO)
        return;
    scripted_link(rig.leaves[0], 4, rig.leaves[1], 4);
    rig.fabric->before_request = NULL;
}

/* A switch that is entered through a port that it has just called down is asked again. */
TEST(a_link_that_comes_up_during_the_sweep_is_no_duplicate_switch)
{
    rig_build(2, 1, 2);
    sweep();
    rig.fabric->before_request = plug_in_a_late_uplink;
    sweep();
    ck_assert_ptr_null(rig.fabric->before_request);
    assert_all_well();
}

/* The twin is met first, through a port that is down on the switch that was entered. */
TEST(a_twin_is_found_out_although_its_port_was_not_yet_read)
{
    rig_build(1, 1, 2);

    struct scripted_node *real = scripted_add(rig.fabric, NODE_SWITCH, 40, "real");
    struct scripted_node *twin = scripted_add(rig.fabric, NODE_SWITCH, 40, "twin");
    twin->guid = real->guid;
    scripted_link(rig.leaves[0], 4, real, 1);
    scripted_link(rig.leaves[0], 5, twin, 40);
    sweep();
    ck_assert_int_eq(node_value(real, NODE_DUPLICATE_GUID), 1);
    ck_assert_int_eq(end_value(rig.leaves[0], 5, PORT_STATE), LINK_ACTIVE);
    ck_assert_int_eq(end_value(rig.leaves[0], 5, PORT_PEER_DUPLICATE), 1);
}

TEST(fec_counts_that_start_afresh_are_no_outside_clear)
{
    rig_build(1, 1, 4);

    struct scripted_port *port = &rig.leaves[0]->ports[3];
    rig.leaves[0]->has_extended_info = true;
    port->fec_mode = 1;
    port->counters[PORT_FEC_CORRECTED_BLOCKS] = 1000;
    sweep();
    port->counters[PORT_FEC_CORRECTED_BLOCKS] = 10;
    sweep();
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_FEC_CORRECTED_BLOCKS), 10);
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_CLEARS), ABSENT);
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_DISCONTINUITY), ABSENT);
}
