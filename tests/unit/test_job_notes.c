/* The annotation `jobs`. */
#include "alerts/delivery/message.h"
#include "alerts/job_list.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "tests/unit/routes_rig.h"

enum { HOSTS = 16, UPLINK = 5 };

static struct jobs *jobs_new(size_t count)
{
    static uint64_t generation;
    struct jobs *jobs = mem_alloc(1, sizeof(*jobs));

    jobs->references = 1;
    jobs->generation = ++generation;
    jobs->items = mem_alloc(count, sizeof(struct job));
    return jobs;
}

static void add_job(struct jobs *jobs, uint64_t id, const char *user, const char *name,
                    const char *hosts)
{
    jobs->items[jobs->count++] = (struct job){
        .id = id, .user = mem_strdup(user), .name = mem_strdup(name), .hosts = mem_strdup(hosts)};
}

/* The first two span the first two leaves, each by a spine of its own. The third is on one leaf. */
static struct jobs *three_jobs(void)
{
    struct jobs *jobs = jobs_new(4);

    add_job(jobs, 1, "alice", "train", "node[2,6]");
    add_job(jobs, 2, "bob", "md", "node[3,7]");
    add_job(jobs, 3, "", "", "node[4-5]");
    return jobs;
}

static const struct routes *last_routes(void *roster)
{
    return routes_last_read(roster);
}

/* Four leaves with hosts on ports 1 to 4, and spines on 5 and 6. */
static void build(bool with_tables)
{
    rig_build(4, 2, 4);
    for (unsigned i = 0; i < HOSTS; i++)
        snprintf(rig.hosts[i]->description, sizeof(rig.hosts[i]->description), "node%u mlx5_0", i);
    scripted_route(rig.fabric);
    for (unsigned i = 0; i < HOSTS; i++)
        for (unsigned leaf = 0; leaf < 4; leaf++)
            if (leaf != i / 4)
                rig.leaves[leaf]->exits[rig.hosts[i]->ports[1].lid] = (uint8_t)(UPLINK + i % 2);
    if (with_tables) {
        rig.routes = (struct route_oracle){last_routes, &routes_rig.roster};
        routes_begin();
    } else {
        alerts_begin();
    }
    alerts_set_jobs(three_jobs());
    pass_sweeps(6);
}

struct search {
    const char *rule;
    json_t *events;
};

static void collect(void *context, const struct alert *alert)
{
    struct search *search = context;

    if (alert->state == ALERT_FIRING && alert->rule == rule_find(search->rule))
        json_array_append_new(search->events, alert_event(alert, 0));
}

/* Of the one alert of that rule. */
static json_t *events_of(const char *rule)
{
    static struct search search;

    json_decref(search.events);
    search = (struct search){rule, json_array()};
    alerts_visit((struct alert_visitor){collect, &search});
    ck_assert_msg(json_array_size(search.events) == 1, "%s", firing());
    return search.events;
}

static const char *jobs_of(const char *rule)
{
    return json_text_under(json_array_get(events_of(rule), 0), "annotations", "jobs");
}

static void spoil(struct scripted_node *node, unsigned port)
{
    node->ports[port].counters[PORT_RECEIVE_ERRORS] += 1000;
    settle();
}

TEST(errors_name_the_job_that_is_routed_there_and_other_jobs_notify_nobody)
{
    struct buf mail = {0};

    build(true);
    spoil(rig.leaves[1], UPLINK);
    ck_assert_str_eq(jobs_of("LinkErrors"), "1 (alice, train)");
    message_for_mail(events_of("LinkErrors"), (struct sending_time){0}, &mail);
    assert_contains(buf_str(&mail), "\nJobs: 1 (alice, train)\n");
    buf_fini(&mail);

    unsigned changes = count_changes();
    struct jobs *next = three_jobs();
    next->items[0].end_ms = 1;
    add_job(next, 4, "carol", "", "node[4,8]");
    alerts_set_jobs(next);
    sweep();
    ck_assert_str_eq(jobs_of("LinkErrors"), "4 (carol)");
    alerts_set_jobs(NULL);
    sweep();
    ck_assert_str_eq(jobs_of("LinkErrors"), "");
    ck_assert_uint_eq(count_changes(), changes);
}

TEST(a_link_that_is_routed_around_names_the_jobs_that_it_had_for_as_long_as_they_run)
{
    build(true);
    scripted_unlink(rig.leaves[1], UPLINK);
    scripted_route(rig.fabric);
    pass_sweeps(10);
    ck_assert_uint_eq(routes_rig.reroute_count, 1);
    ck_assert_str_eq(jobs_of("LinkDown"), "1 (alice, train)");

    struct jobs *next = three_jobs();
    add_job(next, 4, "carol", "late", "node[4,8]");
    alerts_set_jobs(next);
    alerts_restart();
    settle();
    ck_assert_str_eq(jobs_of("LinkDown"), "1 (alice, train)");

    next = three_jobs();
    next->items[0].end_ms = 1;
    alerts_set_jobs(next);
    sweep();
    ck_assert_str_eq(jobs_of("LinkDown"), "");
}

TEST(a_lost_spine_names_the_jobs_that_crossed_it)
{
    build(true);
    scripted_unlink_all(rig.spines[1]);
    scripted_route(rig.fabric);
    pass_sweeps(10);
    ck_assert_str_eq(jobs_of("SwitchLost"), "2 (bob, md)");
}

TEST(without_tables_only_a_hosts_own_cable_is_certain)
{
    build(false);
    spoil(rig.hosts[4], 1);
    ck_assert_str_eq(jobs_of("LinkErrors"), "3");
    scripted_unlink(rig.leaves[1], UPLINK);
    settle();
    ck_assert_str_eq(jobs_of("LinkDown"), "possibly 1 (alice, train), 2 (bob, md)");
}

TEST(without_tables_a_lost_spine_names_the_jobs_that_may_have_crossed_it)
{
    build(false);
    scripted_unlink_all(rig.spines[1]);
    pass_sweeps(10);
    ck_assert_str_eq(jobs_of("SwitchLost"), "possibly 1 (alice, train), 2 (bob, md)");
}

TEST(the_words_are_bounded_and_a_name_cannot_pass_for_a_job)
{
    struct jobs *jobs = jobs_new(200);
    struct job_list lists[3] = {0};
    struct buf words = {0};

    add_job(jobs, 1, "eve", "x), 99 (root", "");
    add_job(jobs, 2, "", "a23456789012345678901234567890", "");
    for (uint64_t id = 3; id <= 126; id++)
        add_job(jobs, id, "", "", "");
    for (uint64_t id = 1; id <= 130; id++)
        job_list_add(&lists[id % 2], (struct listed_job){id, id != 4});
    job_lists_write(&lists[0], &lists[1], jobs, &words);
    ck_assert_str_eq(buf_str(&words), "1 (eve, x], 99 [root), 2 (a23456789012345678901234...), 3, "
                                      "5, 6 and 120 more; possibly 4");

    char *anonymous = job_words_anonymous(buf_str(&words));
    ck_assert_str_eq(anonymous, "1, 2, 3, 5, 6 and 120 more; possibly 4");
    job_list_read(&lists[2], buf_str(&words));
    ck_assert_uint_eq(lists[2].count, 6);
    for (size_t i = 0; i < lists[2].count; i++) {
        ck_assert_uint_eq(lists[2].items[i].id, i + 1);
        ck_assert_int_eq(lists[2].items[i].is_certain, i + 1 != 4);
    }
    free(anonymous);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        job_list_fini(&lists[i]);
    buf_fini(&words);
    jobs_release(jobs);
}
