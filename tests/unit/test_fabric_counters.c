/* Reading a scripted fabric's counters. */
#include "tests/unit/alert_rig.h"

#define QUERIES(attribute) rig.fabric->by_attribute[0][attribute]

static uint64_t *counters_of(struct scripted_node *node, unsigned port)
{
    return node->ports[port].counters;
}

TEST(wide_agents_take_one_mad_a_port_and_narrow_ones_two)
{
    rig_build(1, 1, 4);
    rig.leaves[0]->pma_capabilities |= CAN_WIDE_ERRORS;
    rig.spines[0]->pma_capabilities |= CAN_WIDE_ERRORS;
    counters_of(rig.leaves[0], 3)[PORT_SYMBOL_ERRORS] = 70000;
    counters_of(rig.hosts[2], 1)[PORT_SYMBOL_ERRORS] = 70000;
    sweep();
    sweep();
    ck_assert_uint_eq(QUERIES(PMA_CLASS_PORT_INFO), 0);
    ck_assert_uint_eq(QUERIES(PMA_PORT_COUNTERS_EXTENDED), 10);
    ck_assert_uint_eq(QUERIES(PMA_PORT_COUNTERS), 4);
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_SYMBOL_ERRORS), 70000);
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_SYMBOL_ERRORS), 65535);

    const char *text = render(rig.view);
    assert_contains(text, "node=\"host\",port=\"1\",counter=\"symbol_errors\"} 1");
    assert_lacks(text, "port=\"3\",counter=");
}

TEST(details_are_read_only_where_totals_moved)
{
    rig_build(1, 1, 4);

    uint64_t *counters = counters_of(rig.leaves[0], 3);
    sweep();
    ck_assert_uint_eq(QUERIES(PMA_RECEIVE_ERROR_DETAILS) + QUERIES(PMA_DISCARD_DETAILS), 0);
    for (unsigned i = PORT_PMA_COUNTERS; i < PORT_FEC_CORRECTED_BLOCKS; i++)
        counters[i] = i;
    counters[PORT_RECEIVE_ERRORS] = 5;
    sweep();
    ck_assert_uint_eq(QUERIES(PMA_RECEIVE_ERROR_DETAILS), 1);
    ck_assert_uint_eq(QUERIES(PMA_DISCARD_DETAILS), 0);
    counters[PORT_TRANSMIT_DISCARDS] = 5;
    sweep();
    ck_assert_uint_eq(QUERIES(PMA_RECEIVE_ERROR_DETAILS), 0);
    ck_assert_uint_eq(QUERIES(PMA_DISCARD_DETAILS), 1);
    for (unsigned i = PORT_PMA_COUNTERS; i < PORT_FEC_CORRECTED_BLOCKS; i++)
        ck_assert_int_eq(end_value(rig.leaves[0], 3, i), i);
}

TEST(a_refusal_of_details_is_remembered)
{
    rig_build(1, 1, 4);
    rig.leaves[0]->refused_attribute = PMA_DISCARD_DETAILS;
    for (unsigned round = 1; round <= 2; round++) {
        counters_of(rig.leaves[0], 3)[PORT_TRANSMIT_DISCARDS] = round;
        sweep();
        ck_assert_uint_eq(QUERIES(PMA_DISCARD_DETAILS), round == 1);
        ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_TRANSMIT_DISCARDS), round);
        ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_TRANSMIT_INACTIVE_DISCARDS), ABSENT);
    }
}

static const struct {
    uint8_t mode;
    uint32_t capability;
    int64_t blocks;
    int64_t symbols;
} fec_cases[] = {
    {0, CAN_REED_SOLOMON, ABSENT, ABSENT},
    {1, 0, 1001, ABSENT},
    {2, CAN_REED_SOLOMON, 1001, 5000},
    {4, CAN_REED_SOLOMON, 1001, 5000},
    {2, 0, ABSENT, ABSENT},
};

TEST_EACH(fec_counters_are_read_in_the_layout_of_their_mode, fec_cases)
{
    rig_build(1, 1, 4);
    for (unsigned i = 0; i < 2; i++) {
        struct scripted_node *node = i ? rig.hosts[2] : rig.leaves[0];
        struct scripted_port *port = &node->ports[i ? 1 : 3];

        node->has_extended_info = true;
        node->pma_capabilities |= fec_cases[_i].capability;
        port->fec_mode = fec_cases[_i].mode;
        memcpy(&port->counters[PORT_FEC_CORRECTED_BLOCKS], (uint64_t[]){1001, 7, 5000},
               3 * sizeof(uint64_t));
    }
    for (int round = 0; round < 2; round++) {
        sweep();
        ck_assert_uint_eq(QUERIES(PMA_EXTENDED_SPEEDS_COUNTERS),
                          fec_cases[_i].blocks == ABSENT ? 0 : 2);
        ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_FEC_CORRECTED_BLOCKS),
                         fec_cases[_i].blocks);
        ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_FEC_UNCORRECTABLE_BLOCKS),
                         fec_cases[_i].blocks == ABSENT ? ABSENT : 7);
        ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_FEC_CORRECTED_SYMBOLS),
                         fec_cases[_i].symbols);
    }
}

TEST(busy_redirecting_and_old_agents_are_all_read)
{
    rig_build(2, 1, 3);
    rig.leaves[1]->busy_next = 3;
    rig.leaves[0]->redirects = rig.hosts[2]->redirects = true;
    rig.hosts[3]->refused_attribute = PMA_CLASS_PORT_INFO;
    rig.hosts[4]->refused_attribute = PMA_PORT_COUNTERS_EXTENDED;
    counters_of(rig.hosts[4], 1)[PORT_RECEIVE_PACKETS] = 9;
    sweep();
    assert_all_well();
    ck_assert_int_eq(end_value(rig.hosts[4], 1, PORT_RECEIVE_PACKETS), 9);
}

TEST_TIMES(a_port_without_a_lid_has_a_state_and_gets_no_query, 2)
{
    rig_build(1, 1, 3);
    rig.hosts[2]->ports[1].lid = _i ? 0xffff : 0;
    for (int round = 0; round < 2; round++) {
        sweep();
        ck_assert_uint_eq(QUERIES(PMA_PORT_COUNTERS), 7);
        ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_STATE), LINK_ACTIVE);
        ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_SYMBOL_ERRORS), ABSENT);
        ck_assert_int_eq(node_value(rig.hosts[2], NODE_RESPONSIVE), 1);
    }
}

static void swap_lids(struct scripted_port *one, struct scripted_port *other)
{
    uint16_t lid = one->lid;

    one->lid = other->lid;
    other->lid = lid;
}

/* Between two adapters, two switches, and one of each. */
TEST_TIMES(a_reassigned_lid_never_gives_another_node_s_counters, 3)
{
    rig_build(2, 1, 3);
    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next)
        for (unsigned port = 1; port <= node->port_count; port++)
            counters_of(node, port)[PORT_SYMBOL_ERRORS] = (node->guid >> 4) + port;
    sweep();
    swap_lids(_i == 1 ? &rig.leaves[0]->ports[0] : &rig.hosts[2]->ports[1],
              _i ? &rig.leaves[1]->ports[0] : &rig.hosts[4]->ports[1]);
    sweep();
    assert_all_well();
    ck_assert_uint_eq(count_rows(&end_schema, PORT_CLEARS, 1), 0);
}

/* One, and far more than are retried in a sweep. */
TEST_TIMES(adapters_whose_lids_have_vanished_are_found_again, 2)
{
    rig_build(4, 1, 30);
    sweep();
    for (int i = 2; i < (_i ? 120 : 3); i++)
        rig.hosts[i]->ports[1].lid = (uint16_t)(1000 + i);
    sweep();
    sweep();
    assert_all_well();
}

/* The same LID, or one within another port's LMC range. */
TEST_TIMES(a_duplicate_lid_is_flagged_and_its_counters_are_nobody_s, 2)
{
    rig_build(1, 1, 4);
    sweep();
    rig.hosts[2]->ports[1].lid = 64;
    rig.hosts[2]->ports[1].lmc = (uint8_t)_i;
    rig.hosts[3]->ports[1].lid = (uint16_t)(64 + _i);
    full_sweep();
    ck_assert_uint_eq(count_rows(&node_schema, NODE_DUPLICATE_LID, 1), 2);
    ck_assert_int_eq(end_value(rig.hosts[2], 1, PORT_SYMBOL_ERRORS), ABSENT);
    ck_assert_int_eq(end_value(rig.hosts[3], 1, PORT_SYMBOL_ERRORS), ABSENT);
    rig.hosts[3]->ports[1].lid = 66;
    sweep();
    sweep();
    assert_all_well();
}

TEST(repeated_outside_clears_are_counted_and_show_as_they_are)
{
    rig_build(1, 1, 3);
    for (uint64_t count = 9; count > 5; count--) {
        counters_of(rig.leaves[0], 2)[PORT_SYMBOL_ERRORS] = count;
        counters_of(rig.leaves[0], 2)[PORT_RECEIVE_BYTES] = count;
        sweep();
        assert_all_well();
    }
    ck_assert_int_eq(end_value(rig.leaves[0], 2, PORT_CLEARS), 3);
    ck_assert_uint_eq(count_rows(&sweep_schema, SWEEP_OUTSIDE_CLEARS, 3), 1);
}

TEST(no_set_is_sent_by_default)
{
    rig_build(2, 2, 3);
    counters_of(rig.leaves[0], 2)[PORT_SYMBOL_ERRORS] = 65535;
    sweep();
    full_sweep();
    ck_assert_int_eq(end_value(rig.leaves[0], 2, PORT_SYMBOL_ERRORS), 65535);
    ck_assert_uint_eq(rig.fabric->sets, 0);
}

TEST_TIMES(a_reset_clears_only_the_nearly_full_counter_after_it_was_published, PORT_PMA_COUNTERS)
{
    uint64_t ceiling = end_schema.columns[_i].ceiling;
    int64_t scale = MAX(end_schema.columns[_i].scale, 1);

    rig_build(1, 1, 3);
    rig.config.reset_saturated = true;
    rig.leaves[0]->pma_capabilities = CAN_TRANSMIT_WAIT | CAN_QP1_DROPPED;
    rig.spines[0]->pma_capabilities |= CAN_WIDE_ERRORS | CAN_QP1_DROPPED;

    uint64_t *narrow = counters_of(rig.leaves[0], 2);
    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++)
        narrow[i] = end_schema.columns[i].ceiling / 2;
    narrow[_i] = counters_of(rig.spines[0], 1)[_i] = ceiling;
    sweep();
    ck_assert_int_eq(end_value(rig.leaves[0], 2, _i), ceiling ? (int64_t)ceiling * scale : ABSENT);
    ck_assert_uint_eq(rig.fabric->sets, ceiling != 0);
    for (int i = 0; i < PORT_PMA_COUNTERS; i++)
        ck_assert_uint_eq(narrow[i], i == _i ? 0 : end_schema.columns[i].ceiling / 2);
    sweep();
    ck_assert_int_eq(end_value(rig.leaves[0], 2, PORT_CLEARS), ABSENT);
}

/* Below the ceiling, and at it. */
TEST_TIMES(errors_between_two_of_our_own_resets_are_all_counted, 2)
{
    uint64_t *errors;

    rig_build(1, 1, 3);
    rig.config.reset_saturated = true;
    errors = &counters_of(rig.leaves[0], 2)[PORT_SYMBOL_ERRORS];
    alerts_begin();
    *errors = 60000; /* from before ibwatch started */
    settle();
    ck_assert_uint_eq(count_faults(), 0);
    for (int round = 0; round < 3; round++) {
        *errors += _i ? 65535 : 55000;
        sweep();
    }
    assert_contains(firing(), _i ? "had 196605 symbol errors" : "had 165000 symbol errors");
    assert_contains(render(rig.view), _i ? "counter=\"symbol_errors\"} 256605\n"
                                         : "counter=\"symbol_errors\"} 225000\n");
    ck_assert_int_eq(end_value(rig.leaves[0], 2, PORT_CLEARS), ABSENT);
}

static void build_with_fec(void)
{
    rig_build(1, 1, 30);
    rig.leaves[0]->has_extended_info = true;
    for (unsigned port = 1; port <= 30; port++)
        rig.leaves[0]->ports[port].fec_mode = 1;
}

static void assert_fec_counters_follow(unsigned absent_port)
{
    for (unsigned port = 1; port <= 30; port++)
        counters_of(rig.leaves[0], port)[PORT_FEC_CORRECTED_BLOCKS] += 10;
    sweep();
    for (unsigned port = 1; port <= 30; port++)
        ck_assert_int_eq(end_value(rig.leaves[0], port, PORT_FEC_CORRECTED_BLOCKS),
                         port == absent_port ? ABSENT
                                             : (int64_t)counters_of(
                                                   rig.leaves[0], port)[PORT_FEC_CORRECTED_BLOCKS]);
}

/* The query for the counters, or the one for the port's FEC mode. */
TEST_TIMES(a_fec_query_that_times_out_costs_one_value_once, 2)
{
    build_with_fec();
    if (!_i)
        assert_fec_counters_follow(0);
    rig.leaves[0]->ignored_attribute = _i ? SMP_PORT_INFO_EXTENDED : PMA_EXTENDED_SPEEDS_COUNTERS;
    rig.leaves[0]->ignored_port = 7;
    for (int round = 0; round < 3; round++)
        assert_fec_counters_follow(7);
    rig.leaves[0]->ignored_attribute = 0;
    assert_fec_counters_follow(0);
}

TEST(details_that_time_out_are_absent_and_still_due)
{
    rig_build(1, 1, 4);

    uint64_t *counters = counters_of(rig.leaves[0], 3);
    counters[PORT_TRANSMIT_DISCARDS] = counters[PORT_TRANSMIT_INACTIVE_DISCARDS] = 5;
    sweep();
    counters[PORT_TRANSMIT_DISCARDS] = counters[PORT_TRANSMIT_INACTIVE_DISCARDS] = 6;
    rig.leaves[0]->ignored_attribute = PMA_DISCARD_DETAILS;
    sweep();
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_TRANSMIT_INACTIVE_DISCARDS), ABSENT);
    rig.leaves[0]->ignored_attribute = 0;
    sweep();
    ck_assert_int_eq(end_value(rig.leaves[0], 3, PORT_TRANSMIT_INACTIVE_DISCARDS), 6);
}

TEST(an_agent_that_always_ignores_fec_queries_is_soon_spared_them)
{
    build_with_fec();
    rig.leaves[0]->ignored_attribute = PMA_EXTENDED_SPEEDS_COUNTERS;
    for (int round = 0; round < 3; round++) {
        sweep();
        ck_assert_uint_lt(rig.took_ms, 2 * MAD_USUAL_TIMEOUT_MS);
        assert_all_well();
    }
    ck_assert_uint_eq(QUERIES(PMA_EXTENDED_SPEEDS_COUNTERS), 0);
}
