/* The silences of a scripted Slurm, with the usual holds and a sweep every 15 s. */
#include "alerts/operations/absence_file.h"
#include "alerts/operations/operations.h"
#include "collectors/base/json.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/operations.h"
#include "exporter/config/settings.h"
#include "tests/unit/sweep_rig.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { HOSTS_PER_LEAF = 4, SWEEP_S = 15, MINUTE_S = 60 };

static struct {
    const char *absent[ABSENCES]; /* what the next poll will find */
    unsigned interval_s;
    bool is_down;
    bool is_off; /* the collector */
    struct jobs answer;
    uint64_t polled_s;
    uint64_t polls;
} slurm = {.interval_s = 30};

static struct alert_policy *policy;
static struct alert_engine *engine;
static struct operations *operations;
static struct journal_batch journal;
static struct buf pages;

static void note_page(void *context, const struct alert *alert)
{
    (void)context;
    if (alert->state == ALERT_FIRING)
        buf_printf(&pages, "%s %s\n", alert->rule->name, alert_label(alert, "peer_node"));
}

static void add_status(struct snapshot *out, const char *collector, bool succeeds, uint64_t runs)
{
    struct row row = snapshot_add_row(out, &collector_schema, KEY(collector));

    row_set(row, COLLECTOR_SUCCESS, succeeds);
    row_set(row, COLLECTOR_RUNS, runs);
}

static void evaluate(int result)
{
    struct snapshot *status = snapshot_new();

    if (rig.now >= slurm.polled_s + slurm.interval_s) {
        slurm.polled_s = rig.now;
        slurm.polls++;
        for (enum host_absence reason = 0; reason < ABSENCES; reason++)
            slurm.answer.absent[reason] =
                (char *)(slurm.absent[reason] ? slurm.absent[reason] : "");
    }
    add_status(status, FABRIC_NAME, result == 0, rig.now / SWEEP_S);
    if (!slurm.is_off)
        add_status(status, JOBS_NAME, slurm.polls && !slurm.is_down, slurm.polls);
    snapshot_seal(status);

    struct alert_input input = {snapshot_merge((const struct snapshot *[]){rig.view, status}, 2),
                                .now_ms = rig.now * SECOND_MS, .wall_ms = rig.now * SECOND_MS,
                                .topology = rig.topology,
                                .jobs = slurm.polls && !slurm.is_down ? &slurm.answer : NULL};
    operations_apply(operations, policy, &input, &journal);
    alert_engine_step(engine, policy, &input, (struct alert_visitor){note_page, NULL});
    snapshot_release(input.snapshot);
    snapshot_release(status);
}

static void pass(unsigned seconds)
{
    for (unsigned i = 0; i < seconds; i += SWEEP_S)
        sweep();
}

static void start_agent(void)
{
    engine = alert_engine_new();
    operations = operations_new();
    operations->absences.polls_again = true;
}

static void restart_agent(void)
{
    struct buf file = {0};
    struct error error;

    state_text_write(&absences_format, &operations->absences, &file);
    alert_engine_free(engine);
    operations_free(operations);
    start_agent();
    rig_restart();
    ck_assert_int_eq(state_text_read(&absences_format, &operations->absences, &file, &error), 0);
    buf_fini(&file);
    slurm.polls = 0;
}

static void describe(unsigned host, const char *description)
{
    COPY_TEXT(rig.hosts[host]->description, description);
}

static void build(unsigned leaves, unsigned hosts_per_leaf)
{
    struct settings settings;

    settings_init(&settings);
    names_add(&settings.alerts.policy.disabled, "CollectorFailing", 0);
    names_add(&settings.alerts.policy.disabled, "NoStandbySM", 0);
    policy = policy_new(&settings.alerts.policy);
    settings_fini(&settings);
    rig_build(leaves, 1, hosts_per_leaf);
    for (unsigned i = 0; i < leaves * hosts_per_leaf; i++)
        snprintf(rig.hosts[i]->description, sizeof(rig.hosts[i]->description), "node%u mlx5_0", i);
    start_agent();
    rig.after_sweep = evaluate;
    pass(MINUTE_S);
}

static void begin(void)
{
    build(2, HOSTS_PER_LEAF);
}

static void power_off(unsigned host)
{
    rig.hosts[host]
        ->ports[1]
        .peer->ports[rig.hosts[host]->ports[1].peer_port]
        .counters[PORT_LINK_DOWNED]++;
    scripted_unlink(rig.hosts[host], 1);
}

static void power_on(unsigned host)
{
    scripted_link(rig.leaves[host / HOSTS_PER_LEAF], (uint8_t)(host % HOSTS_PER_LEAF + 1),
                  rig.hosts[host], 1);
}

static void flap(unsigned host, unsigned times)
{
    for (unsigned i = 0; i < times; i++) {
        power_off(host);
        pass(SWEEP_S);
        power_on(host);
        pass(SWEEP_S);
    }
}

static size_t silenced_ends(void)
{
    return table_row_count(snapshot_table(alert_engine_marks(engine), &end_silence_schema));
}

static const char *as_text(json_t *value)
{
    static struct buf text;

    text.length = 0;
    json_put(&text, value);
    return buf_str(&text);
}

#define assert_pages(expected) ck_assert_str_eq(buf_str(&pages), expected)

static const char *const reasons[ABSENCES] = {"powered down by Slurm", "rebooted by Slurm",
                                              "held for maintenance by Slurm"};

TEST_EACH(only_the_host_that_slurm_expects_pages, reasons)
{
    begin();
    slurm.absent[_i] = "NODE[5-6].example.org,elsewhere";
    power_off(4);
    power_off(5);
    pass(10 * MINUTE_S);
    assert_pages("LinkDown node4 mlx5_0\n");
    ck_assert_uint_eq(silenced_ends(), 4);
    assert_contains(as_text(alert_engine_json(engine)), reasons[_i]);

    const char *list = as_text(operations_silences_json(operations, rig.now * SECOND_MS));
    assert_contains(list, "[\"node[5-6]\"]");
    assert_contains(list, reasons[_i]);
}

TEST(the_journal_has_one_event_for_all_that_join_and_one_for_all_that_leave)
{
    begin();
    slurm.absent[ABSENCE_POWERED_DOWN] = "node[4-7]";
    pass(5 * MINUTE_S);
    slurm.absent[ABSENCE_POWERED_DOWN] = "node7";
    pass(5 * MINUTE_S);
    ck_assert_uint_eq(journal.event_count, 2);
    ck_assert_str_eq(journal.events[0].summary,
                     "A silence covers node[4-7] (powered down by Slurm)");
    ck_assert_uint_eq(journal.events[0].place_count, 4);
    ck_assert_str_eq(journal.events[1].summary,
                     "The silence of node[4-6] (powered down by Slurm) has ended");
}

TEST(a_link_that_drops_long_before_the_next_poll_waits_for_it)
{
    begin();
    slurm.interval_s = 4 * MINUTE_S;
    slurm.absent[ABSENCE_REBOOTING] = "node5";
    power_off(4);
    power_off(5);
    pass(3 * MINUTE_S);
    assert_pages("");
    pass(2 * MINUTE_S);
    assert_pages("LinkDown node4 mlx5_0\n");
}

TEST(errors_of_a_shutdown_page_nobody_and_others_do_not_wait_for_slurm)
{
    begin();
    slurm.interval_s = 4 * MINUTE_S;
    slurm.absent[ABSENCE_POWERED_DOWN] = "node5";
    rig.leaves[1]->ports[1].counters[PORT_RECEIVE_ERRORS] += 5000;
    rig.leaves[1]->ports[2].counters[PORT_RECEIVE_ERRORS] += 5000;
    power_off(5);
    pass(2 * SWEEP_S);
    assert_pages("LinkErrors node4 mlx5_0\n");
    pass(5 * MINUTE_S);
    power_on(5);
    slurm.absent[ABSENCE_POWERED_DOWN] = "";
    pass(10 * MINUTE_S);
    assert_pages("LinkErrors node4 mlx5_0\n");
}

TEST(a_cable_between_switches_does_not_wait_for_slurm)
{
    begin();
    slurm.interval_s = 4 * MINUTE_S;
    scripted_link(rig.leaves[0], HOSTS_PER_LEAF + 2, rig.leaves[1], HOSTS_PER_LEAF + 2);
    full_sweep();
    pass(SWEEP_S);
    scripted_unlink(rig.leaves[0], HOSTS_PER_LEAF + 2);
    pass(MINUTE_S + 2 * SWEEP_S);
    assert_pages("LinkDown leaf\n");
}

static const struct {
    int late_s; /* the link, after Slurm has cleared the state */
    const char *pages;
} returns[] = {{-45, ""}, {0, ""}, {45, ""}, {180, "LinkDown node5 mlx5_0\n"}};

TEST_EACH(a_returning_link_gets_the_usual_hold, returns)
{
    begin();
    slurm.absent[ABSENCE_POWERED_DOWN] = "node5";
    power_off(5);
    pass(10 * MINUTE_S);
    for (int second = -MINUTE_S; second < 5 * MINUTE_S; second += SWEEP_S) {
        if (second == 0)
            slurm.absent[ABSENCE_POWERED_DOWN] = "";
        if (second == returns[_i].late_s)
            power_on(5);
        sweep();
    }
    assert_pages(returns[_i].pages);
    ck_assert_uint_eq(silenced_ends(), 0);
}

TEST(flaps_and_errors_of_a_reboot_are_excused_but_not_later_ones)
{
    begin();
    for (int reboot = 0; reboot < 4; reboot++) {
        /* Slurm is asked just before the link drops. */
        while (slurm.polled_s != rig.now)
            sweep();
        slurm.absent[ABSENCE_REBOOTING] = "node5";
        flap(5, 3);
        pass(MINUTE_S);
        rig.hosts[5]->ports[1].counters[PORT_RECEIVE_ERRORS] += 5000;
        slurm.absent[ABSENCE_REBOOTING] = "";
        pass(3 * MINUTE_S);
    }
    assert_pages("");
    rig.hosts[5]->ports[1].counters[PORT_RECEIVE_ERRORS] += 5000;
    pass(MINUTE_S);
    assert_pages("LinkErrors node5 mlx5_0\n");
}

static const char *const descriptions_at_boot[] = {"MT4123 ConnectX6 Mellanox Technologies",
                                                   "localhost mlx5_0"};

TEST_EACH(a_host_is_known_without_its_name_even_after_a_restart, descriptions_at_boot)
{
    begin();
    describe(5, descriptions_at_boot[_i]);
    flap(5, 1);
    ck_assert_str_eq(topology_find_node(rig.topology, rig.hosts[5]->guid)->name,
                     descriptions_at_boot[_i]);
    slurm.absent[ABSENCE_MAINTENANCE] = "node5";
    power_off(5);
    pass(5 * MINUTE_S);

    restart_agent();
    slurm.polled_s = rig.now + 2ULL * MINUTE_S;
    pass(10 * MINUTE_S);
    assert_lacks(buf_str(&pages), "LinkDown");
    ck_assert_uint_eq(silenced_ends(), 2);
    ck_assert_uint_eq(journal.event_count, 1);
}

TEST(after_a_restart_the_silences_wait_for_slurm_but_not_for_ever)
{
    begin();
    slurm.absent[ABSENCE_POWERED_DOWN] = "node5";
    power_off(5);
    pass(5 * MINUTE_S);
    restart_agent();
    slurm.is_down = true;
    pass(5 * MINUTE_S);
    assert_pages("");
    pass(2 * MINUTE_S);
    assert_pages("LinkDown node5 mlx5_0\n");
}

TEST(an_adapter_that_has_moved_to_another_host_leaves_the_silence)
{
    begin();
    slurm.absent[ABSENCE_MAINTENANCE] = "node[5-6]";
    pass(MINUTE_S);
    describe(5, "node9 mlx5_0");
    describe(6, "installer mlx5_0");
    full_sweep();
    power_off(6);
    pass(30 * MINUTE_S);
    assert_pages("");
    describe(6, "node6 mlx5_0");
    power_on(6);
    pass(MINUTE_S);
    power_off(5);
    power_off(6);
    pass(40 * MINUTE_S);
    assert_pages("LinkDown node9 mlx5_0\n");
}

TEST(absent_hosts_hide_no_fault_of_their_switch)
{
    begin();
    slurm.absent[ABSENCE_POWERED_DOWN] = "node[4-7]";
    for (unsigned host = 4; host < 8; host++)
        power_off(host);
    pass(5 * MINUTE_S);
    rig.leaves[1]->ports[HOSTS_PER_LEAF + 1].counters[PORT_RECEIVE_ERRORS] += 5000;
    pass(MINUTE_S);
    assert_contains(buf_str(&pages), "LinkErrors");
    scripted_unlink(rig.leaves[1], HOSTS_PER_LEAF + 1);
    pass(5 * MINUTE_S);
    assert_contains(buf_str(&pages), "SwitchLost");
    assert_lacks(buf_str(&pages), "node");
}

TEST(the_agents_own_host_is_silenced_too)
{
    static char own[HOST_NAME_MAX + 1];

    begin();
    gethostname(own, sizeof(own) - 1);
    slurm.absent[ABSENCE_MAINTENANCE] = own;
    pass(MINUTE_S);
    ck_assert_uint_eq(
        table_row_count(snapshot_table(alert_engine_marks(engine), &host_silence_schema)),
        strncmp(own, "localhost", strlen("localhost")) != 0);
}

static const char *const hosts_in_maintenance[][2] = {{"node1", ""}, {"node2", "SMFailover \n"}};

TEST_EACH(a_manager_may_move_off_an_absent_host, hosts_in_maintenance)
{
    begin();
    slurm.absent[ABSENCE_MAINTENANCE] = hosts_in_maintenance[_i][0];
    pass(MINUTE_S);
    rig.hosts[1]->ports[1].sm.state = SM_STANDBY;
    scripted_set_master(rig.fabric, rig.hosts[3], 1);
    pass(2 * MINUTE_S);
    slurm.absent[ABSENCE_MAINTENANCE] = "";
    pass(5 * MINUTE_S);
    assert_pages(hosts_in_maintenance[_i][1]);
}

static const bool collector_is_off[] = {false, true};

TEST_EACH(without_an_answer_from_slurm_alerts_page_again, collector_is_off)
{
    begin();
    slurm.absent[ABSENCE_POWERED_DOWN] = "node5";
    power_off(5);
    pass(5 * MINUTE_S);
    slurm.is_down = true;
    slurm.is_off = collector_is_off[_i];
    power_off(6);
    pass(2 * MINUTE_S);
    assert_contains(buf_str(&pages), "LinkDown node5");
    assert_contains(buf_str(&pages), "LinkDown node6");
    ck_assert_uint_eq(silenced_ends(), 0);
}

TEST(hosts_that_come_and_go_all_day_leave_nothing_behind)
{
    build(4, 32);
    for (int round = 0; round < 20; round++) {
        slurm.absent[ABSENCE_POWERED_DOWN] = round % 2 ? "node[2-63]" : "node[64-127]";
        pass(2 * MINUTE_S);
        ck_assert_uint_eq(silenced_ends(), round % 2 ? 2 * 62 : 2 * 64);
    }
    ck_assert_uint_eq(journal.event_count, 2 * 20 - 1);
    ck_assert_uint_le(operations->absences.count, 128 + 1);
    slurm.absent[ABSENCE_POWERED_DOWN] = "";
    pass(2 * MINUTE_S);
    rig.now += DAY_MS / SECOND_MS;
    sweep();
    ck_assert_ptr_null(absences_find(&operations->absences, rig.hosts[5]->guid));
}

#define ADAPTER(guid, absence, from)                                                               \
    "{\"guid\":\"" guid "\",\"host\":\"a\",\"absence\":\"" absence                                 \
    "\",\"phase\":\"absent\",\"from_ms\":" from ",\"until_ms\":9}"

static const char *const bad_lists[] = {
    ADAPTER("0x1", "asleep", "1"), ADAPTER("x", "rebooting", "1"),
    ADAPTER("0x1", "rebooting", "10"),
    ADAPTER("0x2", "rebooting", "1") "," ADAPTER("0x1", "rebooting", "1")};

TEST_EACH(a_damaged_file_silences_nothing, bad_lists)
{
    struct absences absences = {0};
    struct buf file = {0};
    struct error error;

    buf_printf(&file, "{\"version\":1,\"adapters\":[%s]}", bad_lists[_i]);
    ck_assert_int_ne(state_text_read(&absences_format, &absences, &file, &error), 0);
    assert_contains(error.text, "adapters");
    ck_assert_uint_eq(absences.count, 0);
    buf_fini(&file);
}
