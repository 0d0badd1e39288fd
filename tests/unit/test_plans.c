/* Cabling plans: reading one, its names, and a plan as fabric.topology. */
#include "collectors/base/mem.h"
#include "collectors/fabric/cabling/directory.h"
#include "exporter/topology/text.h"
#include "exporter/verify/compare.h"
#include "tests/unit/alert_rig.h"

#define HEADER "node,port,peer_node,peer_port,rate\n"

static struct error error;

static const char *const bad_plans[][2] = {
    {"\n", "f:1: none of the first 100 lines is a header"},
    {"Hall 2\nnode,port,peer,peer_port\n", "f:2: the header has no column peer_node"},
    {"node,port,peer_node,peer_port,Port\n", "f:1: the header has the column port twice"},
    {"Hall,2,,\na,1,b,1\n" HEADER "z,1,y,1\n", "f:2: the row looks like a cable, but is above"},
    {"Rev,2,By,me,,,\nnode,port,peer_node,peer_port,Rate Gbit/s\na,1,b,1,7\n", "f:3: rate: exp"},
    {"node,port,peer_node,peer_port,Rate in Gb/s,Rated\na,1,b,1,7\n", "f:2: rate: expected"},
    {HEADER ",,,,\n", "f lists no cable"},
    {HEADER "a,1,,1\n", "f:2: the cell in the column peer_node is empty"},
    {HEADER "a,1,b\n", "f:2: the cell in the column peer_port is empty"},
    {HEADER "\"a\nb\",1,c,1\n\na,0,b,1\n", "f:5: port: expected a port number"},
    {HEADER "a,255,b,1\n", "f:2: port: expected a port number"},
    {HEADER "a,1,b,1.5\n", "f:2: peer_port: expected a port number"},
    {HEADER "a,1,b,1,200000\n", "f:2: rate: expected"},
    {HEADER "a,1,b,1,1e999\n", "f:2: rate: expected"},
    {HEADER "a,1,b,1,200 GiB\n", "f:2: rate: expected"},
    {HEADER "a,1,b,1,2,5\n", "f:2: the row has more cells than the header"},
    {HEADER "a,1,\"b,1\nc,1,d,1\n", "f:2: a quote is never closed"},
    {HEADER "a,1,\"b,1\nc,1,\"d,1\n", "f:2: a quote is out of place"},
    {HEADER "a,1,A,1\n", "f:2: both ends of the cable are the same port"},
    {HEADER "a,1,b,1\nc,1,b,1\n", "f:3: line 2 already cables b port 1 to a port 1"},
    {HEADER "a,1,b,1\nb,1,a,2\n", "f:3: line 2 already cables b port 1 to a port 1"},
    {HEADER "a,1,b,1\nb x,1,a,1\na,1,b y,1\n", "f:4: line 2 already cables a port 1 to b x port 1"},
    {HEADER "a,1,b,1,100\nb,1,a,1,200\n", "f:3: line 2 gives the same cable another rate"},
};

TEST_EACH(a_bad_plan_is_refused_with_its_line_and_cause, bad_plans)
{
    struct cabling_plan *plan;

    ck_assert_int_ne(cabling_plan_parse("f", bad_plans[_i][0], &plan, &error), 0);
    assert_contains(error.text, bad_plans[_i][1]);
}

static const struct {
    const char *cell;
    uint64_t mbps;
} rates[] = {{"", 0},          {"56", 56000},        {"\"2,5\"", 2500}, {"2.00E+02", 200000},
             {"400G", 400000}, {"100 Gb/s", 100000}, {"ndr", 400000},   {"2x HDR", 100000}};

TEST_EACH(a_rate_is_read_as_ibstat_prints_it, rates)
{
    char *text = mem_format(HEADER "a,1,b,1,%s\n", rates[_i].cell);
    struct cabling_plan *plan;

    ck_assert_int_eq(cabling_plan_parse("f", text, &plan, &error), 0);
    ck_assert_uint_eq(link_mode_nominal_mbps(plan->cables[0].rate), rates[_i].mbps);
    cabling_plan_free(plan);
    free(text);
}

TEST(a_name_has_a_limit)
{
    char *text = mem_format(HEADER "%0256d,1,b,1\n", 0);
    struct cabling_plan *plan;

    ck_assert_int_ne(cabling_plan_parse("f", text, &plan, &error), 0);
    assert_contains(error.text, "f:2: node: the name is longer than the limit of 255 bytes");
    free(text);
}

TEST(a_plan_names_nodes_as_a_target_does)
{
    static const char *const names[] = {"node7.lab.example mlx5_0",
                                        "node7.lab",
                                        "NODE7",
                                        "node70 mlx5_0",
                                        "MF0;leaf2:MQM8700/U1",
                                        "leaf2",
                                        "Quantum Mellanox Technologies",
                                        "Quantum"};

    for (size_t i = 0; i < COUNT_OF(names) * COUNT_OF(names); i++) {
        const char *typed = names[i / COUNT_OF(names)];
        const char *name = names[i % COUNT_OF(names)];
        struct target target = target_parse(typed, strlen(typed));
        char *key = name_key(typed);
        char *whole = name_key(name);

        ck_assert_msg(name_key_fits(key, whole) == target_matches_node(&target, name, ""),
                      "%s for %s", typed, name);
        target_fini(&target);
        free(key);
        free(whole);
    }
}

/* The plan is of the whole fabric. Host 4, at port 2 of leaf 1, has never been seen. */
static void begin_with_a_host_off(void)
{
    struct buf text = {0};

    rig_build(3, 2, 3);
    COPY_TEXT(rig.hosts[4]->description, "node4 mlx5_0");
    sweep();
    text_source_drain(topology_text_new(rig.topology, TOPOLOGY_CSV), &text);
    scripted_unlink_all(rig.hosts[4]);
    sweep();
    ck_assert_int_eq(sweeper_accept(rig.sweeper, &(struct acceptance){0}, &error), 0);
    sweeper_save(rig.sweeper);
    rig.config.topology = mem_strdup(scratch_write("plan", buf_str(&text)));
    buf_fini(&text);
    alerts_begin();
    alerts_restart();
    settle();
    assert_contains(firing(), "warning TopologyFileMismatch: the fabric lacks 1 of the cables");
    ck_assert_uint_eq(count_faults(), 1);
}

TEST(a_planned_host_is_watched_from_when_it_is_first_seen)
{
    begin_with_a_host_off();
    scripted_link(rig.leaves[1], 2, rig.hosts[4], 1);
    settle();
    ck_assert_msg(count_faults() == 0, "%s", firing());
    scripted_unlink_all(rig.hosts[4]);
    alerts_restart();
    settle();
    ck_assert_uint_eq(count_firing("LinkDown"), 1);
    ck_assert_uint_eq(count_faults(), 1);
}

TEST(a_planned_host_that_comes_up_at_another_port_is_miscabled)
{
    begin_with_a_host_off();
    scripted_link(rig.leaves[1], 6, rig.hosts[4], 1);
    settle();
    ck_assert_uint_eq(count_firing("CablingChanged"), 1);
    ck_assert_uint_eq(count_firing("TopologyFileMismatch"), 0);
}

TEST(another_host_in_the_place_of_a_planned_one_is_no_all_clear)
{
    begin_with_a_host_off();
    scripted_link(rig.leaves[1], 2, scripted_add(rig.fabric, NODE_ADAPTER, 1, "stranger"), 1);
    settle();
    ck_assert_uint_eq(count_firing("TopologyFileMismatch"), 1);
}

TEST(a_planned_host_is_matched_when_it_takes_its_name)
{
    begin_with_a_host_off();

    struct scripted_node *card = scripted_add(rig.fabric, NODE_ADAPTER, 1, "MT4123 " FACTORY_NAME);
    scripted_link(rig.leaves[1], 2, card, 1);
    settle();
    ck_assert_uint_eq(count_firing("TopologyFileMismatch"), 1);
    COPY_TEXT(card->description, rig.hosts[4]->description);
    full_sweep();
    settle();
    ck_assert_msg(count_faults() == 0, "%s", firing());
}

TEST(a_spare_with_the_planned_name_is_not_ambiguous)
{
    begin_with_a_host_off();
    scripted_link(rig.leaves[1], 2, rig.hosts[4], 1);
    settle();
    scripted_unlink_all(rig.hosts[4]);
    settle();
    scripted_link(rig.leaves[1], 2,
                  scripted_add(rig.fabric, NODE_ADAPTER, 1, rig.hosts[4]->description), 1);
    settle();
    ck_assert_msg(count_faults() == 0, "%s", firing());
}

TEST(the_plan_of_another_fabric_leaves_the_baseline)
{
    rig_build(3, 2, 3);
    alerts_begin();
    settle();
    scripted_unlink_all(rig.hosts[4]);
    rig.config.topology = mem_strdup(scratch_write("plan", HEADER "rack1,1,server1,1\n"));
    alerts_restart();
    settle();
    assert_contains(firing(), "describes another fabric");
    ck_assert_uint_eq(count_firing("LinkDown"), 1);
    ck_assert_uint_eq(count_faults(), 2);
}

static enum plan_verdict verdict_on(const char *text)
{
    struct cabling_plan *plan;

    ck_assert_int_eq(cabling_plan_parse("f", text, &plan, &error), 0);

    struct findings findings = plan_compare(plan, rig.topology);
    enum plan_verdict verdict = findings_verdict(&findings);
    findings_fini(&findings);
    cabling_plan_free(plan);
    return verdict;
}

TEST(verify_takes_nothing_from_an_agent_s_baseline)
{
    struct buf rated = {0};
    struct buf unrated = {0};

    rig_build(3, 2, 3);
    COPY_TEXT(rig.hosts[4]->description, "node4 mlx5_0");
    sweep();
    text_source_drain(topology_text_new(rig.topology, TOPOLOGY_CSV), &rated);
    buf_put_str(&unrated, buf_str(&rated));
    *strstr(buf_str(&unrated), "rate") = 'd';
    ck_assert_int_eq(verdict_on(buf_str(&unrated)), PLAN_OK);

    ck_assert_int_eq(sweeper_accept(rig.sweeper, &(struct acceptance){0}, &error), 0);
    sweep();
    ck_assert_int_eq(verdict_on(buf_str(&rated)), PLAN_OK);
    ck_assert_int_eq(verdict_on(buf_str(&unrated)), PLAN_UNKNOWN);

    struct scripted_node *spare = scripted_add(rig.fabric, NODE_ADAPTER, 1, FACTORY_NAME);
    scripted_unlink_all(rig.hosts[4]);
    sweep();
    scripted_link(rig.leaves[1], 2, spare, 1);
    sweep();
    ck_assert_str_eq(topology_find_node(rig.topology, spare->guid)->name,
                     rig.hosts[4]->description);
    ck_assert_int_eq(verdict_on(buf_str(&rated)), PLAN_CRITICAL);
    buf_fini(&rated);
    buf_fini(&unrated);
}

TEST(a_sweep_that_saw_nothing_is_not_blamed_on_the_plan)
{
    struct cabling_plan *plan;

    rig_build(3, 2, 3);
    sweep();
    scripted_unlink_all(rig.hosts[0]);
    rig.expected_result = -ENETDOWN;
    sweep();
    ck_assert_int_eq(cabling_plan_parse("f", HEADER "a,1,b,1\n", &plan, &error), 0);

    struct findings findings = plan_compare(plan, rig.topology);
    ck_assert_pstr_eq(findings.unknown, "The sweep saw no link that is up");
    findings_fini(&findings);
    cabling_plan_free(plan);
}
