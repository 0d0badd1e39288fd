/* Explanations from the journal that the chronicle writes of a scripted fabric. */
#include "collectors/schema/port.h"
#include "tests/unit/explain_rig.h"

#include <stdio.h>

#define EIGHT_TIMES(text) text text text text text text text text
#define HOST_FELL                                                                                  \
    "notes: A host's link also goes down when the host crashes or restarts, so read the host's "   \
    "log too.\n"
#define ONE_HOST                                                                                   \
    "notes: With only one host, no routes were checked. To check those to a storage server, name " \
    "both as targets.\n"

TEST(faults_at_other_places_and_times_are_left_out)
{
    build_two_tiers();
    damage_packets(rig.leaves[0], 1);
    note_alert("LinkErrors", rig.leaves[0], 3, ALERT_FIRING);
    start_job();
    damage_packets(rig.leaves[0], 3);
    damage_packets(rig.leaves[0], SPARE);
    damage_packets(rig.leaves[2], USED);
    scripted_unlink_all(rig.hosts[13]);
    ck_assert_str_eq(ask_why("job=4711"), "ok\n");
    end_job();
    damage_packets(rig.leaves[1], USED);
    add_present_alert("LinkDegraded", rig.leaves[0], 2);
    ck_assert_str_eq(ask_why("job=4711"), "ok\n");
    ck_assert_str_eq(json_text(explained.answer, "summary"),
                     "No network fault found for job 4711 in the 2 min 45 s that ibwatch watched.");
    ck_assert_uint_eq(json_array_size(json_object_get(explained.answer, "adapters")), 3);
    ck_assert_uint_eq(json_array_size(json_object_get(explained.answer, "links")), 5);
}

TEST(the_worst_comes_first_and_a_link_s_events_are_folded)
{
    build_two_tiers();
    start_job();
    for (int i = 0; i < 3; i++) {
        damage_packets(rig.leaves[1], USED);
        pass_minutes(20);
    }
    rig.leaves[0]->ports[2].counters[PORT_SYMBOL_ERRORS] += 3;
    scripted_unlink_all(rig.hosts[12]);
    settle();
    scripted_link(rig.leaves[1], 1, rig.hosts[12], 1);
    end_job();
    ck_assert_str_eq(
        ask_why("job=4711"),
        "critical\n"
        "critical own: leaf1 port 1 to node12 hca port 1 went down\n"
        "warning routed: spine0 port 2 to leaf1 port 13 had 40 damaged packets (one of "
        "3 such events)\n"
        "info own: leaf0 port 2 to node01 hca port 1 had 3 symbol errors\n" HOST_FELL);
    ck_assert_str_eq(
        json_text(explained.answer, "summary"),
        "A network fault hit job 4711, the worst of 2: leaf1 port 1 to node12 hca port "
        "1 went down.");
    ck_assert(of_worst("end") && !of_worst("ongoing"));
}

TEST(a_drop_that_shows_just_after_the_job_s_end_counts)
{
    build_two_tiers();
    start_job();
    explained.job.end_ms = NOW_MS + SECOND_MS;
    store_job(journal.database, &explained.job);
    scripted_unlink_all(rig.hosts[12]);
    settle();
    ck_assert_str_eq(
        ask_why("job=4711"),
        "warning\nwarning own: leaf1 port 1 to node12 hca port 1 went down\n" HOST_FELL);
    assert_contains(json_text(explained.answer, "summary"), "may have hit");
}

TEST(faults_from_long_before_count_whether_they_have_ended_or_not)
{
    build_two_tiers();
    note_alert("LinkDegraded", rig.leaves[0], USED, ALERT_FIRING);
    note_alert("LinkMarginal", rig.leaves[0], 1, ALERT_FIRING);
    add_present_alert("OpticsFailing", rig.leaves[0], 2);
    scripted_unlink_all(rig.hosts[12]);
    settle();
    note_alert("LinkMarginal", rig.leaves[0], 1, ALERT_RESOLVED);
    pass_minutes(3 * 24 * 60);
    start_job();
    end_job();
    note_alert("LinkDegraded", rig.leaves[0], USED, ALERT_RESOLVED);
    scripted_link(rig.leaves[1], 1, rig.hosts[12], 1);
    note_alert("ModuleHot", rig.leaves[0], 1, ALERT_FIRING);
    pass_minutes(1);
    note_alert("ModuleHot", rig.leaves[0], 1, ALERT_RESOLVED);
    ck_assert_str_eq(ask_why("job=4711"),
                     "warning\n"
                     "warning own: leaf1 port 1 to node12 hca port 1 had gone down\n"
                     "warning own: OpticsFailing\n"
                     "warning routed: LinkDegraded\n" HOST_FELL);
    ck_assert(of_worst("earlier"));
}

TEST(an_alert_that_only_remembers_earlier_errors_is_no_fault)
{
    build_two_tiers();
    note_alert("SymbolErrors", rig.leaves[0], 2, ALERT_FIRING);
    start_job();
    ck_assert_str_eq(ask_why("job=4711"),
                     "ok\ninfo own: SymbolErrors, but not within the period\n");
    rig.leaves[0]->ports[2].counters[PORT_SYMBOL_ERRORS] += 3;
    sweep();
    ck_assert_str_eq(
        ask_why("job=4711"),
        "warning\nwarning own: leaf0 port 2 to node01 hca port 1 had 3 symbol errors\n");
}

TEST(a_link_off_the_present_routes_counts_once_they_may_have_changed)
{
    build_two_tiers();
    start_job();
    damage_packets(rig.leaves[0], SPARE);
    end_job();
    ck_assert_str_eq(ask_why("job=4711"), "ok\n");
    scripted_unlink(rig.leaves[0], SPARE);
    settle();
    ck_assert_str_eq(
        ask_why("job=4711"),
        "warning\n"
        "warning conceivable: spine1 port 1 to leaf0 port 14 had 40 damaged packets\n"
        "notes: The routes may have changed since the period began, so every link that "
        "could have carried the traffic counts.\n");
    assert_contains(json_text(explained.answer, "summary"), "may have hit");
    pass_minutes(20);
    ck_assert_str_eq(ask_why("target=" JOB_HOSTS "&since=2m"),
                     "ok\ninfo conceivable: spine1 port 1 to leaf0 port 14 went down\n");
}

static const struct {
    const char *jobs, *told;
    unsigned minutes_run; /* when the link falls */
    bool ends_first;
} witnesses[] = {
    {"4711, 4712", "critical\ncritical routed", 1, false},
    {"4712; possibly 4711", "warning\nwarning possible", 1, false},
    {"4712", "ok\ninfo conceivable", 1, false},
    {"4712", "warning\nwarning conceivable", 1, true},
    {"4712", "warning\nwarning conceivable", 0, false},
    {"1, 2, 3, 4, 5 and 1 more", "warning\nwarning conceivable", 1, false},
    {"", "warning\nwarning conceivable", 1, false},
};

TEST_EACH(an_alert_tells_who_used_a_link_that_is_now_routed_around, witnesses)
{
    build_two_tiers();
    start_job();
    explained.job.start_ms = NOW_MS - witnesses[_i].minutes_run * MINUTE_MS;
    store_job(journal.database, &explained.job);
    scripted_unlink(rig.leaves[0], SPARE);
    sweep();
    if (witnesses[_i].ends_first)
        end_job();
    note_words(labels_at("LinkDown", rig.spines[1], 1), ALERT_FIRING, witnesses[_i].jobs);
    assert_contains(ask_why("job=4711"), witnesses[_i].told);
}

TEST(a_link_that_was_down_before_the_job_and_is_back_was_routed_around)
{
    build_two_tiers();
    scripted_unlink(rig.leaves[0], USED);
    sweep();
    start_job();
    note_alert("LinkDown", rig.spines[0], 1, ALERT_FIRING);
    assert_contains(ask_why("job=4711"), "warning\nwarning routed: spine0 port 1 to leaf0 port 13");
    scripted_link(rig.leaves[0], USED, rig.spines[0], 1);
    sweep();
    note_alert("LinkDown", rig.spines[0], 1, ALERT_RESOLVED);
    note_alert("PortNoSubnetManager", rig.spines[0], 1, ALERT_FIRING);
    note_alert("PortNoSubnetManager", rig.spines[0], 1, ALERT_RESOLVED);
    assert_contains(ask_why("job=4711"),
                    "ok\ninfo routed: spine0 port 1 to leaf0 port 13 went down");
}

static void set_first_host_s_lanes(unsigned lanes)
{
    rig.hosts[0]->ports[1].link.width[0] = rig.leaves[0]->ports[1].link.width[0] =
        lanes == 1 ? 1 : 2;
    sweep();
}

TEST(a_link_that_is_slow_or_down_counts_though_its_alert_is_held_back)
{
    build_two_tiers();
    start_job();
    end_job();
    set_first_host_s_lanes(1);
    ck_assert_str_eq(ask_why("job=4711"), "ok\n");
    start_job();
    assert_contains(ask_why("job=4711"),
                    "warning own: leaf0 port 1 to node00 hca port 1 changed from");
    scripted_unlink_all(rig.hosts[12]);
    pass_minutes(1);
    pass_minutes(7 * 24 * 60);
    start_job();
    end_job();
    ck_assert_str_eq(
        ask_why("job=4711"),
        "warning\n"
        "warning own: leaf1 port 1 to node12 hca port 1 is down\n"
        "warning own: leaf0 port 1 to node00 hca port 1 runs below its expected rate\n" HOST_FELL);
    set_first_host_s_lanes(4);
    assert_contains(ask_why("job=4711"),
                    "warning own: leaf0 port 1 to node00 hca port 1 ran at 1X");
}

TEST(a_fault_that_the_journal_has_yet_to_hear_of_is_not_put_on_an_earlier_job)
{
    build_two_tiers();
    start_job();
    end_job();
    journal.is_behind = true;
    scripted_unlink_all(rig.hosts[12]);
    set_first_host_s_lanes(1);
    ck_assert_str_eq(ask_why("job=4711"), "ok\n");
}

TEST(a_switch_s_restart_hits_the_job_of_its_outage_and_not_the_next)
{
    build_two_tiers();

    const struct short_text guid = text_of_guid(rig.spines[0]->guid);
    struct event restart = {.kind = EVENT_SWITCH_RESTARTED,
                            .summary = "spine0 restarted",
                            .places = &(struct event_place){{{guid.text, "spine0", 0}}, 0},
                            .place_count = 1};
    start_job();
    scripted_unlink_all(rig.spines[0]);
    end_job();
    for (unsigned i = 0; i < LEAVES; i++)
        scripted_link(rig.leaves[i], USED, rig.spines[0], i + 1);
    sweep();
    start_job();
    restart.time_ms = NOW_MS;
    store_event(journal.database, &restart);
    assert_contains(ask_why("job=4711"), "ok\nnotes");
    assert_contains(ask_why("job=4711&until=2m"),
                    "critical\ncritical routed: switch spine0 was lost");
    assert_contains(ask_why("job=4711&until=2m"), "warning routed: spine0 restarted\n");
    pass_minutes(60);
    restart.time_ms = NOW_MS;
    store_event(journal.database, &restart);
    assert_contains(ask_why("job=4711"), "warning\nwarning routed: spine0 restarted\n");
}

TEST(an_alert_of_a_subnet_counts_only_for_that_subnet_s_hosts)
{
    build_two_tiers();
    start_job();

    struct topology *topology = (struct topology *)rig.topology;
    struct topology_subnet *own = topology->subnets;
    struct topology_subnet both[] = {*own, {.id = 7, .name = "storage"}};
    topology->subnets = both;
    topology->subnet_count = 2;
    for (size_t i = 0; i < topology->port_count; i++)
        topology->ports[i].subnet = both;
    text_copy(both->name, sizeof(both->name), "storage2");
    note_subnet_alert("NoMasterSM", "subnet storage has no master");
    ck_assert_str_eq(ask_why("job=4711"), "ok\n");
    note_subnet_alert("DuplicateAddress", "subnet storage2 has a LID twice");
    ck_assert_str_eq(ask_why("job=4711"),
                     "warning\nwarning subnet: subnet storage2 has a LID twice\n");
    topology->subnets = own;
}

TEST(a_job_is_cleared_only_once_a_whole_sweep_has_followed_its_end)
{
    build_two_tiers();
    start_job();
    explained.job.end_ms = NOW_MS - SECOND_MS;
    explained.job.start_ms++;
    explained.job.in_array = (struct job_key){4700, true, 3};
    explained.job.is_end_estimated = true;
    store_job(journal.database, &explained.job);
    assert_contains(ask_why("job=4700_3"), "unknown\nunknowns: ibwatch did not watch 13 s");
    sweep();
    assert_contains(ask_why("job=4711+1"), "ok\nnotes: ibwatch did not see the job end");
    assert_contains(json_text(explained.answer, "summary"), "for job 4700_3 in");
}

TEST(a_fault_in_the_second_that_slurm_rounds_off_counts)
{
    build_two_tiers();
    explained.sources.config.sweep_interval_ms = 100;
    start_job();
    damage_packets(rig.leaves[0], 1);
    explained.job.end_ms = NOW_MS - 900;
    store_job(journal.database, &explained.job);
    assert_contains(ask_why("job=4711"), "warning\n");
}

TEST(a_period_of_too_many_events_is_refused)
{
    build_two_tiers();
    start_job();
    store_event(journal.database, &(struct event){2 * MOST_EVENTS_IN_PERIOD, EVENT_ACCEPTED,
                                                  NOW_MS - MINUTE_MS, .summary = ""});
    ck_assert_int_eq(try_asking("job=4711"), -EINVAL);
    assert_contains(explained.error.text, "limit of 1,000,000 events");
}

TEST(without_certain_routes_every_link_that_could_carry_the_traffic_counts)
{
    build_two_tiers();
    start_job();
    damage_packets(rig.leaves[2], SPARE);
    explained.routing = NO_TABLES;
    ck_assert_str_eq(ask_why("job=4711"), "ok\n");
    damage_packets(rig.leaves[0], SPARE);
    assert_contains(ask_why("job=4711"),
                    "warning\nwarning possible: spine1 port 1 to leaf0 port 14");
    assert_contains(ask_why("job=4711"), "notes: collector.routes is off");
    explained.routing = ADAPTIVE_TABLES;
    assert_contains(ask_why("job=4711"),
                    "warning\nwarning possible: spine1 port 1 to leaf0 port 14");
    assert_contains(ask_why("job=4711"), "notes: Routing is adaptive");
    explained.routing = TABLES;
}

TEST(of_a_crowd_only_the_job_s_links_are_named)
{
    build_two_tiers();
    start_job();
    for (unsigned i = 12; i < 24; i++)
        scripted_unlink_all(rig.hosts[i]);
    settle();
    ck_assert_str_eq(
        ask_why("job=4711"),
        "critical\ncritical own: leaf1 port 1 to node12 hca port 1 went down\n" HOST_FELL);
    ck_assert(of_worst("ongoing"));
    ck_assert_str_eq(ask_why("target=node[14-16]"),
                     "critical\ncritical own: leaf1 port 3 to node14 hca "
                     "port 1 and 2 more went down\n" HOST_FELL);
}

TEST(a_broken_route_at_the_hosts_switch_may_be_another_host_s)
{
    build_two_tiers();
    start_job();

    json_t *labels = labels_at("RouteBroken", rig.leaves[0], 0);
    json_object_set_new(labels, "severity", json_string("critical"));
    note_words(labels, ALERT_FIRING, "no route");
    ck_assert_str_eq(ask_why("job=4711"), "warning\nwarning own: no route\n");
    assert_contains(json_text(explained.answer, "summary"), "may have hit");
}

TEST(a_lost_switch_is_one_finding)
{
    build_two_tiers();
    start_job();
    scripted_unlink_all(rig.leaves[1]);
    settle();
    assert_contains(ask_why("job=4711"), "critical\ncritical own: switch leaf1 was lost");
    ck_assert_uint_eq(json_array_size(json_object_get(explained.answer, "findings")), 1);
    ck_assert_str_eq(ask_why("target=node00,node24"), "ok\n");
}

TEST(a_new_master_and_new_routes_are_findings)
{
    build_two_tiers();
    start_job();
    tell_event(EVENT_ROUTES_CHANGED, NOW_MS, 0, "{\"switches\":3}");
    assert_contains(ask_why("job=4711"), "ok\ninfo subnet: routes_changed\n");
    ck_assert_str_eq(ask_why("target=node[00-01]"), "ok\n");
    tell_event(EVENT_SM_CHANGED, NOW_MS, 0, NULL);
    ck_assert_str_eq(ask_why("target=node[00-01]"), "warning\nwarning subnet: sm_changed\n");
    note_subnet_alert("NoMasterSM", "subnet gone has no master");
    ck_assert_str_eq(ask_why("target=node[00-01]"), "warning\nwarning subnet: sm_changed\n");
    assert_contains(json_text(explained.answer, "summary"), "may have hit");
}

TEST(congestion_names_its_root_and_the_jobs_that_shared_it)
{
    const struct job others[] = {
        {1, 1, .user = "bo", .name = "<b>", .hosts = "node[02,13]"},
        {2, 1, .user = "", .name = "", .hosts = "node[24-25]"},
        {3, 1, 2, .user = "", .name = "", .hosts = "node[02,13]"},
    };
    char details[256];

    build_two_tiers();
    start_job();
    pass_minutes(9);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        store_job(journal.database, &others[i]);

    const struct short_text guids[] = {text_of_guid(rig.leaves[1]->guid),
                                       text_of_guid(rig.leaves[0]->guid)};
    struct event_place places[] = {{{{guids[0].text, "leaf1", 2}}, 0},
                                   {{{guids[1].text, "leaf0", USED}}, 0}};
    for (int seconds = 5; seconds <= 50; seconds += 45) {
        snprintf(details, sizeof(details),
                 "{\"root\":{\"kind\":\"full_link\",\"guid\":\"%s\",\"port\":2},"
                 "\"stalls\":[[99,1,0,99],[%d,0.5,0,100]]}",
                 guids[0].text, seconds);
        store_event(journal.database,
                    &(struct event){0, EVENT_CONGESTION, explained.job.start_ms,
                                    explained.job.start_ms + 100 * SECOND_MS, "leaf1 was full",
                                    details, places, 2, "jam", true});
        assert_contains(ask_why("job=4711"), seconds == 5 ? "ok\ninfo" : "warning\nwarning");
    }
    assert_contains(ask_why("job=4711"), " routed: leaf0 port 13 was in a jam: leaf1 was full\n");
    ck_assert_str_eq(json_text(of_worst("root"), "kind"), "full_link");
    ck_assert_uint_eq(json_array_size(of_worst("shared_with")), 1);
    ck_assert_str_eq(json_text(json_array_get(of_worst("shared_with"), 0), "user"), "bo");

    explained.job.start_ms += 101 * SECOND_MS;
    store_job(journal.database, &explained.job);
    ck_assert_str_eq(ask_why("job=4711"), "ok\n");

    explained.sources.config.shows_users = false;
    ask_why("job=4711&until=9m");
    ck_assert(of_worst("shared_with"));

    char *all = json_dumps(explained.answer, 0);
    assert_lacks(all, "\"user\"");
    assert_lacks(all, "\"name\"");
    free(all);
}

TEST(a_short_stop_is_a_note_and_any_other_lapse_forbids_ok)
{
    build_two_tiers();
    start_job();
    pass_minutes(600);
    tell_event(EVENT_STOPPED, NOW_MS - HOUR_MS, NOW_MS - HOUR_MS + 20 * SECOND_MS, NULL);
    assert_contains(ask_why("job=4711"), "ok\nnotes: ibwatch did not watch 20 s of the period");
    assert_contains(ask_why("job=4711&since=61m&until=59m"),
                    "unknown\nunknowns: ibwatch did not watch");
    assert_contains(ask_why("target=node00&since=11h"), "the journal does not reach back so far");
    ck_assert_str_eq(ask_why("target=node[00-01]&since=10m"), "ok\n");
    tell_event(EVENT_GAP, NOW_MS - 9 * MINUTE_MS, NOW_MS - 8 * MINUTE_MS, "{\"blind\":true}");
    ck_assert_str_eq(ask_why("target=node[00-01]&since=10m"),
                     "unknown\nunknowns: ibwatch did not watch 1 min of the period, as the fabric "
                     "could not be seen.\n");
    assert_lacks(json_text(explained.answer, "summary"), "No network fault found");

    rig.now += 240;
    assert_contains(ask_why("job=4711&since=9h&until=2m"), "unknown\n");
    ck_assert_str_eq(ask_why("target=node[00-01]&since=1m"),
                     "unknown\nunknowns: ibwatch watched none of the period, as the agent has not "
                     "recorded that time yet, or has died.\n");
    sql_run(journal.database, "DELETE FROM checkpoints", "");
    assert_contains(ask_why("job=4711&until=2h"), "none of the period, as the agent did not sweep");
}

TEST(what_cannot_be_seen_forbids_ok)
{
    build_two_tiers();
    start_job();
    assert_contains(ask_why("target=node[00,99]"),
                    "unknown\nunknowns: ibwatch finds no adapter on the "
                    "fabric for node99");
    assert_contains(ask_why("target=node00&target=.org"), "no adapter on the fabric for .org,");
    add_present_alert("CounterSaturated", rig.leaves[1], USED);
    ck_assert_str_eq(ask_why("job=4711"),
                     "unknown\nunknowns: ibwatch could not see everything: CounterSaturated.\n");
    json_array_clear(explained.sources.alerts);
    rig.config.shard = "1/2";
    alerts_restart();
    settle();
    assert_contains(ask_why("target=node*"), "unknown\nunknowns: ibwatch watches only one shard");
}

TEST(a_host_that_is_gone_is_known_by_its_name)
{
    build_two_tiers();
    start_job();
    damage_packets(rig.leaves[1], 1);
    end_job();
    explained.routing = NO_SWEEP;
    assert_contains(ask_why("job=4711"),
                    "warning\nwarning own: leaf1 port 1 to node12 hca port 1 had");
    assert_contains(ask_why("target=node13"),
                    "unknown\nunknowns: ibwatch cannot see the fabric now");
    explained.routing = TABLES;
    scripted_unlink_all(rig.hosts[12]);
    for (unsigned day = 0; day < 32 * 24; day++)
        pass_minutes(60);
    assert_contains(ask_why("job=4711"),
                    "warning\nwarning own: leaf1 port 1 to node12 hca port 1 had");
    ck_assert_str_eq(json_text(explained.answer, "unmatched"), "node12");
}

TEST(the_latest_run_of_an_id_is_explained_and_the_list_is_limited)
{
    build_two_tiers();
    start_job();
    for (unsigned i = 0; i < LEAVES * HOSTS_ON_LEAF; i++) {
        add_present_alert("ModuleHot", rig.hosts[i], 1);
        add_present_alert("LinkMarginal", rig.hosts[i], 1);
    }
    ask_why("target=leaf*");
    ck_assert_uint_eq(json_array_size(json_object_get(explained.answer, "findings")),
                      MOST_FINDINGS);
    ck_assert_int_eq(json_integer_value(json_object_get(explained.answer, "omitted")),
                     72 - MOST_FINDINGS);
    json_array_clear(explained.sources.alerts);
    damage_packets(rig.leaves[0], 2);
    end_job();
    start_job();
    ck_assert_str_eq(ask_why("job=4711"), "ok\n");
    assert_contains(ask_why("job=4711&until=3m"), "warning\n");
}

static const struct {
    const char *parameters, *complaint;
    int err;
} refusals[] = {
    {"since=1h", "either a job's ID or targets", -EINVAL},
    {"job=1&target=node00", "either a job's ID or targets", -EINVAL},
    {"job=4711.0", "job: expected a job's ID as squeue shows it", -EINVAL},
    {"job=4711_3", "the journal has no job 4711_3", -ENOENT},
    {"target=4711", "a job's ID goes after --job", -ENOENT},
    {"target=spine0", "a switch stands only for the hosts that are cabled to it", -ENOENT},
    {"target=" EIGHT_TIMES(EIGHT_TIMES("n*,")) "n*", "limit of 64 targets", -EINVAL},
    {"job=1&since=2100-01-01T00:00:00Z", "is not in the past", -EINVAL},
    {"target=node00&target=a[1-40000]&target=b[1-40000]", "limit of 65536 hosts", -EINVAL},
    {"target=node03 other", "no host matches", -ENOENT},
    {"job=12", "the journal has no job 12", -ENOENT},
    {"target=nobody", "no host matches \"nobody\"", -ENOENT},
};

TEST_EACH(a_wrong_request_is_refused_with_its_cause, refusals)
{
    build_two_tiers();
    ck_assert_int_eq(try_asking(refusals[_i].parameters), refusals[_i].err);
    assert_contains(explained.error.text, refusals[_i].complaint);
    ck_assert_str_eq(ask_why("target=NODE03.example.org"), "ok\n" ONE_HOST);
}
