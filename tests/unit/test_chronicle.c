/* What takes hours, and hardware that ibsim does not imitate, as the journal tells of it. */
#include "alerts/journal/query.h"
#include "collectors/base/moment.h"
#include "collectors/schema/port.h"
#include "tests/unit/journal_rig.h"

#include <math.h>
#include <stdio.h>

enum { SWEEP_S = 15, QUANTUM = 0xd2f0, SWITCH_IB_2 = 0xcf08 };

/* Two leaves, with hosts on ports 1 to 3 and spines on 4 and 5. */
static void build(uint16_t device_id)
{
    rig_build(2, 2, 3);
    for (unsigned i = 0; i < 2; i++) {
        snprintf(rig.leaves[i]->description, sizeof(rig.leaves[i]->description), "leaf%u", i);
        snprintf(rig.spines[i]->description, sizeof(rig.spines[i]->description), "spine%u", i);
        rig.leaves[i]->device_id = device_id;
    }
    for (unsigned i = 0; i < 6; i++)
        snprintf(rig.hosts[i]->description, sizeof(rig.hosts[i]->description), "node%u", i);
    journal_begin();
    settle();
}

static bool put_line(void *out, const struct event *event)
{
    buf_printf(out, "%s%s: %s %s\n", event_kind_names[event->kind], event->is_ongoing ? "..." : "",
               event->summary, event->details ? event->details : "");
    return true;
}

static const char *told(void)
{
    static struct buf text;
    struct error error;

    text.length = 0;
    ck_assert_int_eq(query_events(journal.database, &(struct event_query){0},
                                  (struct event_visitor){put_line, &text}, NULL, &error),
                     0);
    return buf_str(&text);
}

static void pass_sweeps(unsigned count, enum port_column column, uint64_t rise)
{
    for (unsigned i = 0; i < count; i++) {
        rig.leaves[1]->ports[4].counters[column] += rise;
        sweep();
    }
}

TEST(a_quiet_fabric_writes_nothing)
{
    build(QUANTUM);
    journal.written = 0;
    pass_sweeps(10, PORT_TRANSMIT_WAIT, 1000);
    pass_sweeps(10, PORT_TRANSMIT_BYTES, 1000000);
    full_sweep();
    ck_assert_uint_eq(journal.written, 0);
    ck_assert_str_eq(told(), "");
}

TEST(errors_are_one_episode_until_a_quarter_of_an_hour_has_been_quiet)
{
    build(QUANTUM);
    pass_sweeps(4, PORT_SYMBOL_ERRORS, 15);
    pass_sweeps(58, PORT_SYMBOL_ERRORS, 0);
    pass_sweeps(1, PORT_RECEIVE_ERRORS, 45);
    pass_sweeps(60, PORT_SYMBOL_ERRORS, 0);
    pass_sweeps(1, PORT_SYMBOL_ERRORS, 3);
    ck_assert_str_eq(
        told(),
        "errors: spine0 port 2 to leaf1 port 4 had 60 symbol errors, 45 damaged packets "
        "over 15 min 30 s {\"totals\":{\"symbol_errors\":60,\"bad_packets\":45},\"peak\":3.0}\n"
        "errors...: spine0 port 2 to leaf1 port 4 had 3 symbol errors "
        "{\"totals\":{\"symbol_errors\":3},\"peak\":0.2}\n");
}

TEST(an_episode_of_more_than_a_day_goes_on_as_another)
{
    build(QUANTUM);
    for (unsigned i = 0; i < 150; i++) {
        pass_sweeps(1, PORT_SYMBOL_ERRORS, 1);
        rig.now += 600 - SWEEP_S;
    }
    assert_contains(told(), "had 144 symbol errors over 23 h 50 min");
    assert_contains(told(),
                    "errors...: spine0 port 2 to leaf1 port 4 had 6 symbol errors over 50 min");
}

/* A 4X HDR link carries 25 GB a second. */
static const struct {
    uint16_t device_id;
    double bytes_for_tick;
} ticks[] = {{QUANTUM, 8}, {SWITCH_IB_2, 32 * 4}};

TEST_EACH(the_stalled_share_follows_the_tick_of_the_switch, ticks)
{
    const uint64_t rise = 1000000;

    build(ticks[_i].device_id);
    pass_sweeps(1, PORT_TRANSMIT_WAIT, rise);

    double per_second;
    const struct topology_port *port =
        node_port(topology_find_node(rig.topology, rig.leaves[1]->guid), 4);
    ck_assert(counter_rate(port->counters, BIT(PORT_TRANSMIT_WAIT), &per_second));
    ck_assert_int_eq(end_value(rig.leaves[1], 4, PORT_STALLED),
                     llround(per_second * ticks[_i].bytes_for_tick / 25e9 * STALLED_SCALE));
    ck_assert_int_gt(end_value(rig.leaves[1], 4, PORT_STALLED), 0);
    ck_assert_int_eq(end_value(rig.spines[0], 2, PORT_STALLED), ABSENT);
}

TEST(a_spare_switch_is_one_replacement_and_no_change_of_cabling)
{
    build(QUANTUM);
    scripted_unlink_all(rig.leaves[1]);
    settle();

    struct scripted_node *spare = scripted_add(rig.fabric, NODE_SWITCH, 7, "spare");
    for (uint8_t i = 0; i < 2; i++)
        scripted_link(spare, 4 + i, rig.spines[i], 2);
    for (uint8_t i = 0; i < 3; i++)
        scripted_link(spare, 1 + i, rig.hosts[3 + i], 1);
    settle();

    char expected[512];
    snprintf(expected, sizeof(expected),
             "link_down: switch leaf1 was lost, with all its links, and has cut off 3 hosts \n"
             "replaced: the switch spare (%s) has replaced leaf1 (%s) \n"
             "link_up: switch spare came up for the first time {\"is_new\":true}\n",
             text_of_guid(spare->guid).text, text_of_guid(rig.leaves[1]->guid).text);
    ck_assert_str_eq(told(), expected);
}

TEST(a_cable_that_is_forgotten_keeps_its_names)
{
    build(QUANTUM);
    scripted_unlink_all(rig.hosts[5]);
    for (unsigned day = 0; day < 32 * 24; day++) {
        sweep();
        rig.now += 3600;
    }
    ck_assert_str_eq(told(), "link_down: leaf1 port 3 to node5 port 1 went down \n"
                             "forgotten: leaf1 port 3 to node5 port 1 was down, and is no longer "
                             "expected \n");
}

TEST(a_link_that_cannot_be_seen_is_not_said_to_be_down)
{
    build(QUANTUM);
    rig.leaves[1]->silent = true;
    settle();
    rig.leaves[1]->silent = false;
    settle();
    ck_assert_str_eq(told(), "");
}

TEST(a_link_down_that_reaches_the_counter_late_is_no_flap)
{
    build(QUANTUM);
    scripted_unlink_all(rig.hosts[5]);
    sweep();
    scripted_link(rig.leaves[1], 3, rig.hosts[5], 1);
    rig.hosts[5]->ports[1].counters[PORT_LINK_DOWNED] = 1;
    rig.hosts[5]->pma_silent = true;
    settle();
    rig.hosts[5]->pma_silent = false;
    settle();
    settle();
    ck_assert_int_eq(end_value(rig.hosts[5], 1, PORT_LINK_DOWNED), 1);
    assert_lacks(told(), "link_flap");
}

TEST(the_time_in_which_our_own_cable_is_down_is_a_gap)
{
    build(QUANTUM);
    scripted_unlink_all(rig.hosts[0]);
    for (unsigned i = 0; i < 4; i++) {
        rig.expected_result = -ENETDOWN;
        sweep();
    }
    assert_contains(told(), "gap...: ibwatch could not see the fabric for 45 s {\"blind\":true}\n");
    scripted_link(rig.leaves[0], 1, rig.hosts[0], 1);
    settle();
    ck_assert_str_eq(told(), "link_down: leaf0 port 1 to node0 port 1 went down \n"
                             "gap: ibwatch could not see the fabric for 1 min {\"blind\":true}\n"
                             "link_up: leaf0 port 1 to node0 port 1 came up after 1 min \n");
}

/* It is 2026-03-29 03:30 in Berlin, half an hour after the clocks went forward. */
#define NOW_S 1774747800

static const struct {
    const char *text;
    int64_t ms_ago; /* -1 if it is no time */
} moments[] = {
    {"2h", 7200000},
    {"1d12h", 129600000},
    {"03:00", 1800000},
    {"01:30", 3600000},
    {"3:29:30", 30000},
    {"04:00", 81000000},
    {"2026-03-29", 9000000},
    {"2026-03-29 01:30", 3600000},
    {"2026-03-29T01:29:59.250Z", 750},
    {"2026-03-29t01:29:59.123456z", 877},
    {"2026-03-29T07:00:00+05:30", 0},
    {"2026-03-28T20:30:00-05:00", 0},
    {"2026-02-30", -1},
    {"25:00", -1},
    {"02:00 pm", -1},
    {"2026-03-29T", -1},
    {"7", -1},
    {"", -1},
};

TEST_EACH(a_time_is_read_in_every_form, moments)
{
    uint64_t wall_ms = NOW_S * SECOND_MS + 1;

    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    ck_assert_int_eq(parse_moment(moments[_i].text, NOW_S * SECOND_MS, &wall_ms),
                     moments[_i].ms_ago >= 0);
    ck_assert_int_eq((int64_t)(NOW_S * SECOND_MS - wall_ms), moments[_i].ms_ago);
}
