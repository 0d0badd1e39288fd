/* Polls, knocks, and what a change that is published between two sweeps must not do. */
#include "alerts/history.h"
#include "collectors/base/clock.h"
#include "collectors/schema/port.h"
#include "tests/unit/alert_rig.h"

enum { LEAVES = 4, SPINES = 2, HOSTS_PER_LEAF = 4, UPLINK = HOSTS_PER_LEAF + 1, NARROW = 1 };

static void build(void)
{
    rig_build(LEAVES, SPINES, HOSTS_PER_LEAF);
    alerts_begin();
    full_sweep();
    settle();
}

/* As `ibwatch top` does. */
TEST(a_caller_that_never_knocks_still_finds_a_host_that_has_come_back)
{
    build();
    rig.hosts[7]->silent = true;
    settle();
    rig.hosts[7]->silent = false;

    const struct sweep_order order = rig_order();
    ck_assert_int_eq(sweeper_sweep(rig.sweeper, &order), 0);

    const struct topology *topology = sweeper_topology(rig.sweeper);
    ck_assert_int_eq(topology_find_node(topology, rig.hosts[7]->guid)->presence, NODE_ANSWERS);
    topology_release(topology);
}

TEST(a_change_elsewhere_does_not_confirm_what_one_sweep_has_shown)
{
    build();
    rig.hosts[7]->pma_silent = true;
    sweep();
    rig.hosts[7]->pma_silent = false;
    sweep_changes();
    ck_assert_uint_eq(count_faults(), 0);
    sweep();
    ck_assert_uint_eq(count_faults() + count_resolved("NodeUnresponsive"), 0);
}

TEST_TIMES(changes_do_not_take_the_patient_tries_of_a_slow_pma, 2)
{
    build();
    rig.hosts[7]->pma_silent = true;
    for (int round = 0; round < 2 + _i; round++)
        sweep();
    rig.hosts[7]->pma_silent = false;
    rig.hosts[7]->extra_latency_ms = MAD_USUAL_TIMEOUT_MS / 4;
    for (int round = 0; round < 4; round++) {
        sweep();
        sweep_changes();
    }
    ck_assert_int_eq(node_value(rig.hosts[7], NODE_RESPONSIVE), 1);
}

static uint64_t silence_ended_ms;

static void excuse_errors(void *context, struct view *view, const struct alert_input *input)
{
    struct place at = {view, snapshot_table(view->snapshot, &end_schema), 0, 0};

    (void)context, (void)input;
    for (; at.row < table_row_count(at.table); at.row++)
        history_excuse(&at, TALLY_SYMBOL_ERRORS, 0, silence_ended_ms);
}

TEST(errors_from_the_end_of_a_silence_are_excused_though_a_change_came_before_their_sweep)
{
    build();

    uint64_t *errors = &rig.leaves[1]->ports[UPLINK].counters[PORT_SYMBOL_ERRORS];
    *errors += 20000;
    silence_ended_ms = ++rig.now * SECOND_MS;
    alerts_set_witness((struct engine_witness){excuse_errors, NULL});
    sweep_changes();
    settle();
    ck_assert_uint_eq(count_faults(), 0);
    *errors += 20000;
    settle();
    ck_assert_uint_eq(count_firing("SymbolErrors"), 1);
}

/* The walk believes the adapter, and the poll asks the switch. */
TEST(a_difference_that_no_walk_removes_is_news_only_once)
{
    unsigned news = 0;

    build();
    rig.hosts[7]->ports[1].state = LINK_DOWN;
    full_sweep();
    for (int round = 0; round < 5; round++) {
        if (!sweeper_poll(rig.sweeper, NULL))
            continue;
        news++;
        sweep_changes();
    }
    ck_assert_uint_eq(news, 1);
}

TEST(a_link_that_is_back_before_the_walk_comes_shows_its_drop_and_its_new_rate)
{
    rig_build(LEAVES, SPINES, HOSTS_PER_LEAF);
    rig.leaves[1]->state_table = TABLE_TRUE;
    full_sweep();
    settle();
    scripted_unlink(rig.leaves[1], 2);
    ck_assert(sweeper_poll(rig.sweeper, NULL));
    scripted_link(rig.leaves[1], 2, rig.hosts[5], 1);
    rig.leaves[1]->ports[2].counters[PORT_LINK_DOWNED]++;
    rig.leaves[1]->ports[2].link.width[0] = rig.hosts[5]->ports[1].link.width[0] = NARROW;
    sweep_changes();
    ck_assert_int_eq(end_value(rig.leaves[1], 2, PORT_LINK_DOWNED), 1);
    ck_assert_int_eq(end_value(rig.leaves[1], 2, PORT_LANES), 1);
}

/* Once an hour, every PMA is asked anew, whichever kind of pass comes first. */
TEST(new_counters_between_sweeps_are_not_trusted_while_lids_are_in_doubt)
{
    build();
    rig.hosts[1]->ports[1].sm.activity = 0;
    sweep();

    uint16_t lid = rig.hosts[4]->ports[1].lid;
    rig.hosts[4]->ports[1].lid = rig.hosts[5]->ports[1].lid;
    rig.hosts[5]->ports[1].lid = lid;
    rig.hosts[4]->ports[1].counters[PORT_TRANSMIT_PACKETS] = 9;
    rig.fabric->now_ms += HOUR_MS;
    sweep_changes();
    ck_assert_int_ne(end_value(rig.hosts[5], 1, PORT_TRANSMIT_PACKETS), 9);
}
