/* The roots of congestion on four leaves, which have hosts on ports 1 to 4 and spines on 5 and 6.
 */
#include "alerts/journal/chronicle.h"
#include "alerts/journal/query.h"
#include "collectors/schema/congestion.h"
#include "exporter/api/links.h"
#include "exporter/top/screen.h"
#include "tests/unit/traffic_rig.h"

#define SLOW_NODE14                                                                                \
    "warning SlowReceiver: node14 takes packets slowly and holds up traffic on leaf3 port 3 to "   \
    "node14 port 1; check the adapter's PCIe link\n"

static const enum tables any_tables[] = {NO_TABLES, STATIC_TABLES, ADAPTIVE_TABLES};

static void build(enum tables tables)
{
    traffic_build(4, 2, 4, tables);
}

/* A line for each root: "KIND ROOT < VICTIM VICTIM". */
static const char *blamed(void)
{
    static struct buf text;
    const struct table *ends = snapshot_table(rig.view, &end_schema);
    const struct table *roots = snapshot_table(rig.view, &root_schema);

    text.length = 0;
    for (size_t root = 0; root < table_row_count(roots); root++) {
        uint64_t victims = 0;

        buf_printf(&text, "%s %s:%s <", table_label(roots, root, ROOT_LABEL_KIND),
                   table_label(roots, root, ROOT_LABEL_NODE),
                   table_label(roots, root, ROOT_LABEL_PORT));
        for (size_t end = 0; end < table_row_count(ends); end++) {
            struct blame blame = blame_of_end(rig.view, end);

            if (blame.role != BLAME_VICTIM || blame.root != root)
                continue;
            victims++;
            buf_printf(&text, " %s:%s", table_label(ends, end, END_LABEL_NODE),
                       table_label(ends, end, END_LABEL_PORT));
        }
        ck_assert_uint_eq(table_value(roots, root, ROOT_VICTIMS), victims);
        buf_put_char(&text, '\n');
    }
    return buf_str(&text);
}

static void expect(const char *roots, const char *alerts)
{
    traffic_run();
    ck_assert_str_eq(blamed(), roots);
    ck_assert_str_eq(firing(), alerts);
}

/* Two hosts on the first two leaves send to one, which takes that share of its link. */
static void converge_on(unsigned host, double taken)
{
    traffic_push(0, host, taken / 2);
    traffic_push(4, host, taken / 2);
}

TEST_EACH(a_slow_receiver_is_one_root_and_one_alert, any_tables)
{
    build(any_tables[_i]);
    converge_on(14, 0.1);
    expect("slow_receiver leaf3:3 < spine0:4 leaf0:5 leaf1:5\n", SLOW_NODE14);
    traffic_stop();
    expect("", "");
    assert_lacks(render(rig.view), "congestion");
}

TEST_EACH(incast_has_a_root_but_no_alert, any_tables)
{
    build(any_tables[_i]);
    converge_on(14, 0.6);
    traffic_push(13, 14, 0.39);
    expect("full_link leaf3:3 < spine0:4 leaf0:5 leaf1:5\n", "");
}

TEST_EACH(a_full_link_between_switches_is_a_root, any_tables)
{
    build(any_tables[_i]);
    converge_on(14, 0.98);
    traffic_set(rig.leaves[3], 3, 0.5, 0);
    expect("full_link spine0:4 < leaf0:5 leaf1:5\n", "");
}

TEST(adapters_that_surely_wait_are_victims)
{
    build(STATIC_TABLES);
    traffic_set(rig.leaves[3], 3, 0.99, 0);
    traffic_set(rig.hosts[12], 1, 0.1, 0.9);
    traffic_set(rig.hosts[13], 1, 0.5, 0.5);
    expect("full_link leaf3:3 < node12:1\n", "");
}

TEST(full_links_that_hold_nobody_up_are_no_roots)
{
    build(NO_TABLES);
    for (unsigned leaf = 0; leaf < 4; leaf++)
        for (unsigned port = 1; port <= 6; port++)
            traffic_set(rig.leaves[leaf], port, 0.95, 0.04);
    expect("", "");
}

/* A slot of half the link's rate, two ports in such a slot, and a burst into a slow host. */
static const double healthy_shares[][2] = {{0.52, 0.48}, {0.25, 0.75}, {0.02, 0.3}};

TEST_EACH(a_host_that_is_somewhat_slow_raises_nothing, healthy_shares)
{
    build(STATIC_TABLES);
    traffic_set(rig.leaves[3], 3, healthy_shares[_i][0], healthy_shares[_i][1]);
    expect("slow_receiver leaf3:3 <\n", "");
}

TEST(a_degraded_link_is_full_and_has_only_its_own_alert)
{
    build(STATIC_TABLES);
    traffic_run();
    rig.leaves[3]->ports[3].link.width[0] = rig.hosts[14]->ports[1].link.width[0] = 1;
    converge_on(14, 0.24);
    traffic_set(rig.leaves[3], 3, 0.24, 0);
    expect("full_link leaf3:3 < spine0:4 leaf0:5 leaf1:5\n",
           "warning LinkDegraded: leaf3 port 3 to node14 port 1 runs at 1X HDR (50 Gb/s), expected "
           "4X HDR (200 Gb/s)\n");
}

TEST(a_host_that_hangs_has_only_its_own_alert)
{
    build(STATIC_TABLES);
    traffic_run();
    rig.hosts[14]->silent = true;
    converge_on(14, 0);
    traffic_run();
    ck_assert_str_eq(blamed(), "slow_receiver leaf3:3 < spine0:4 leaf0:5 leaf1:5\n");
    ck_assert_uint_eq(count_firing("NodeUnresponsive"), 1);
    ck_assert_uint_eq(count_faults(), 1);
}

TEST_EACH(only_static_routes_tell_two_roots_on_one_leaf_apart, any_tables)
{
    build(any_tables[_i]);
    converge_on(14, 0.1);
    converge_on(15, 0.6);
    traffic_push(13, 15, 0.39);
    expect(any_tables[_i] == STATIC_TABLES ? "slow_receiver leaf3:3 < spine0:4 leaf0:5 leaf1:5\n"
                                             "full_link leaf3:4 < spine1:4 leaf0:6 leaf1:6\n"
                                           : "slow_receiver leaf3:3 <\n",
           SLOW_NODE14);
}

TEST(a_link_that_leads_to_two_roots_is_the_victim_of_neither)
{
    build(STATIC_TABLES);
    traffic_push(0, 14, 0.3);
    traffic_push(0, 10, 0.3);
    expect("slow_receiver leaf2:3 < spine0:3\nslow_receiver leaf3:3 < spine0:4\n", "");
}

TEST(routes_to_switches_join_no_jams)
{
    build(STATIC_TABLES);
    traffic_push(4, 2, 0.3);
    traffic_push(0, 15, 0.3);
    expect("slow_receiver leaf0:3 < spine0:1 leaf1:5\nslow_receiver leaf3:4 < spine1:4 leaf0:6\n",
           "");
}

TEST(a_port_whose_tick_is_unknown_puts_no_blame_on_its_neighbour)
{
    build(NO_TABLES);
    rig.leaves[3]->device_id = 0x1234;
    converge_on(14, 0.1);
    traffic_set(rig.leaves[3], 4, 0.99, 0);
    expect("", "");
    traffic_set(rig.leaves[3], 3, 0.1, 0);
    expect("full_link leaf3:4 < spine0:4 leaf0:5 leaf1:5\n", "");
}

TEST(an_alert_stays_while_the_waiting_cannot_be_read)
{
    build(STATIC_TABLES);
    converge_on(14, 0.1);
    traffic_run();
    rig.leaves[3]->pma_silent = true;
    traffic_run();
    ck_assert_str_eq(blamed(), "");
    ck_assert_uint_eq(count_firing("SlowReceiver"), 1);
}

TEST_EACH(shards_name_the_slow_receiver_once_and_no_bystander, any_tables)
{
    char shard[] = "0/3";
    unsigned alerts = 0;

    build(any_tables[_i]);
    converge_on(14, 0.1);
    traffic_set(rig.leaves[3], 1, 0.99, 0);
    traffic_set(rig.leaves[3], 2, 0.99, 0);
    traffic_set(rig.leaves[3], 4, 0.99, 0);
    for (rig.config.shard = shard; *shard < '3'; ++*shard) {
        rig_restart();
        traffic_run();
        assert_lacks(blamed(), "full_link");
        alerts += strstr(blamed(), "slow_receiver leaf3:3") && count_firing("SlowReceiver");
    }
    ck_assert_uint_eq(alerts, 1);
}

static void stall_a_cycle(double sending)
{
    traffic_set(rig.leaves[0], 5, sending, 1 - sending);
    traffic_set(rig.spines[0], 2, sending, 1 - sending);
    traffic_set(rig.leaves[1], 6, sending, 1 - sending);
    traffic_set(rig.spines[1], 1, sending, 1 - sending);
}

TEST(a_cycle_that_sends_nothing_is_one_deadlock_whatever_moves_beside_it)
{
    build(NO_TABLES);
    stall_a_cycle(0);
    traffic_set(rig.leaves[2], 5, 0, 1);
    traffic_set(rig.leaves[0], 1, 0.99, 0);
    traffic_set(rig.leaves[1], 1, 0.5, 0.5);
    expect("deadlock spine0:2 < spine1:1 leaf0:5 leaf1:6 leaf2:5\nslow_receiver leaf1:1 <\n", "");
}

TEST(two_cycles_are_two_deadlocks_unless_one_may_wait_for_the_other)
{
    traffic_build(4, 4, 4, NO_TABLES);
    stall_a_cycle(0);
    traffic_set(rig.leaves[2], 7, 0, 1);
    traffic_set(rig.spines[2], 4, 0, 1);
    traffic_set(rig.leaves[3], 8, 0, 1);
    traffic_set(rig.spines[3], 3, 0, 1);
    expect("deadlock spine0:2 < spine1:1 leaf0:5 leaf1:6\n"
           "deadlock spine2:4 < spine3:3 leaf2:7 leaf3:8\n",
           "");
    traffic_set(rig.spines[0], 3, 0, 1);
    expect(
        "deadlock spine2:4 < spine0:2 spine0:3 spine1:1 spine3:3 leaf0:5 leaf1:6 leaf2:7 leaf3:8\n",
        "");
}

TEST(a_cycle_that_moves_is_no_deadlock)
{
    build(NO_TABLES);
    stall_a_cycle(0.05);
    expect("", "");
}

TEST(a_cycle_that_no_route_takes_is_no_deadlock)
{
    build(STATIC_TABLES);
    stall_a_cycle(0);
    expect("", "");
}

TEST(a_cycle_behind_a_host_that_takes_nothing_is_no_deadlock)
{
    build(NO_TABLES);
    stall_a_cycle(0);
    traffic_push(0, 14, 0);
    expect("slow_receiver leaf3:3 < spine0:2 spine0:4 spine1:1 leaf0:5 leaf1:6\n", SLOW_NODE14);
}

TEST(top_ranks_the_root_first_and_keeps_within_the_screen)
{
    const struct link_query query = {.order = BY_CONGESTION, .limit = 4};
    struct buf text = {0};

    build(STATIC_TABLES);
    converge_on(14, 0.6);
    traffic_push(13, 14, 0.39);
    traffic_run();

    json_t *report = links_of_fabric(rig.topology, NULL, &query);
    screen_put_links(&(struct screen){&query, 60, false}, report, &text);
    assert_contains(buf_str(&text), "\033[0m\nleaf3:3 ");
    assert_contains(buf_str(&text), "\nRoot of congestion: leaf3 po~, and holds up 3 other ports.");

    unsigned lines = 0;
    for (size_t i = 0; i < text.length; i++)
        lines += text.data[i] == '\n';
    ck_assert_uint_eq(lines, SCREEN_HEAD_LINES + query.limit);
    json_decref(report);
    buf_fini(&text);
}

static struct chronicle *chronicle;
static struct database *database;
static void (*evaluate)(int result);

static void evaluate_and_store(int result)
{
    struct journal_batch batch;
    struct error error;

    evaluate(result);
    chronicle_deliver(chronicle, rig.now * SECOND_MS, &batch);
    store_batch(database, &batch);
    ck_assert_msg(database_result(database, &error) == 0, "%s", error.text);
    batch_fini(&batch);
}

static void keep_journal(void)
{
    struct error error;

    ck_assert_int_eq(database_open("", DATABASE_WRITTEN, &database, &error), 0);
    chronicle = chronicle_new();
    chronicle_take_past(chronicle, &(struct journal_past){0});
    alerts_set_witness((struct engine_witness){chronicle_look, chronicle});
    evaluate = rig.after_sweep;
    rig.after_sweep = evaluate_and_store;
    traffic_run();
}

static bool put_line(void *out, const struct event *event)
{
    buf_printf(out, "%s%s %s\n", event->summary, event->is_ongoing ? "..." : "", event->details);
    return true;
}

static const char *told_of(const char *target)
{
    static struct buf text;
    struct event_query query = {.kinds = BIT(EVENT_CONGESTION)};
    struct error error;

    text.length = 0;
    names_add(&query.targets, target, 0);
    ck_assert_int_eq(
        query_events(database, &query, (struct event_visitor){put_line, &text}, NULL, &error), 0);
    names_fini(&query.targets);
    return buf_str(&text);
}

TEST(a_jam_is_one_event_that_the_root_and_each_victim_find)
{
    static const char *const targets[] = {"*", "node14", "leaf3:3", "leaf0:5", "leaf1:5"};
    struct buf expected = {0};

    build(STATIC_TABLES);
    keep_journal();
    traffic_push(0, 14, 0.1);
    traffic_run();
    traffic_push(4, 14, 0.1);
    traffic_run();
    traffic_stop();
    for (int round = 0; round < 20; round++)
        traffic_run();
    buf_printf(
        &expected,
        "leaf3 port 3 to node14 port 1 led to a host that took packets slowly, and held up 3 "
        "other links: up to 90%% of a link's capacity was lost to waiting over 1 min 15 s "
        "{\"totals\":{\"stalled_seconds\":81.0},\"peak\":0.9,\"root\":{\"kind\":"
        "\"slow_receiver\",\"guid\":\"%s\",\"node\":\"leaf3\",\"port\":3},\"stalls\":"
        "[[76.5,0.9,0,75],[81.0,0.9,0,75],[76.5,0.9,0,75],[40.5,0.9,45,75]]}\n",
        text_of_guid(rig.leaves[3]->guid).text);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        ck_assert_str_eq(told_of(targets[i]), buf_str(&expected));
    ck_assert_str_eq(told_of("leaf2"), "");
    buf_fini(&expected);
}

TEST(a_crowd_of_stalls_without_a_root_shares_an_event)
{
    traffic_build(25, 4, 2, NO_TABLES);
    keep_journal();
    for (unsigned i = 0; i < 100; i++)
        traffic_set(rig.leaves[i / 4], 3 + i % 4, 0.5, 0.5);
    traffic_run();
    assert_contains(told_of("leaf0:3"), "spine0 port 1 to leaf0 port 3 lost up to 50%");
    assert_contains(told_of("leaf24:6"), "36 more links stalled, with no known root: up to 50%");
    ck_assert_uint_eq(
        sql_run(database, "SELECT count(*) FROM events WHERE kind = 'congestion'", ""), 65);
}
