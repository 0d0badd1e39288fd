/* Slurm's replies, and the journal's table of jobs. The replies are written with ' for ". */
#include "alerts/journal/store.h"
#include "collectors/base/mem.h"
#include "collectors/jobs/answer.h"
#include "tests/unit/unit.h"

#include <inttypes.h>

static struct error error;

/* A byte at a time, so that each is once the end of a piece. */
static int feed(struct element_list list, const char *text)
{
    struct elements elements = {.lists = (struct element_list[]){list, {0}}};
    int err = 0;

    for (; !err && *text; text++)
        err = elements_feed(&elements, *text == '\'' ? "\"" : text, 1, &error);
    elements_fini(&elements);
    return err ? err : -!elements.has_ended;
}

static const struct jobs *read_answer(const char *nodes, const char *jobs,
                                      const struct jobs *before)
{
    struct answer answer = {.keeps_names = true, .before = before};
    char *node_reply = mem_format("{'meta': {'nodes': [1]}, 'nodes': [%s]}", nodes);
    char *job_reply = mem_format("{'jobs': [%s], 'errors': []}\r\n", jobs);
    struct names present = {0};

    ck_assert_msg(feed(answer_nodes(&answer), node_reply) == 0, "%s", error.text);
    ck_assert_msg(feed(answer_jobs(&answer), job_reply) == 0, "%s", error.text);

    const struct jobs *list = answer_conclude(&answer, &present);
    answer_fini(&answer);
    names_fini(&present);
    free(node_reply);
    free(job_reply);
    return list;
}

static bool put_job(void *text, const struct job *job)
{
    buf_printf(text, "%" PRIu64 " %" PRIu64 "-%" PRIu64 " %s/%s %s;", job->id, job->start_ms / 1000,
               job->end_ms / 1000, job->user, job->name, job->hosts);
    return true;
}

/* Releases the list. */
static void assert_jobs(const struct jobs *jobs, const char *expected)
{
    struct buf text = {0};

    for (size_t i = 0; i < jobs->count; i++)
        put_job(&text, &jobs->items[i]);
    ck_assert_str_eq(buf_str(&text), expected);
    buf_fini(&text);
    jobs_release(jobs);
}

#define JOB(id, state, nodes, more)                                                                \
    "{'job_id': " #id ", 'job_state': " state ", 'nodes': '" nodes "', 'start_time': 10,"          \
    " 'end_time': 20" more "}"
#define WRAPPED(number) "{'set': true, 'infinite': false, 'number': " #number "}"

static const struct {
    const char *reply;
    const char *jobs;
} replies[] = {
    {JOB(1, "'RUNNING'", "n[1-2]", ", 'user_name': 'ana', 'name': 'a'"), "1 10-0 ana/a n[1-2];"},
    {"{'job_id': 1, 'job_state': ['TIMEOUT'], 'nodes': 'n1', 'start_time': " WRAPPED(
         10) ", 'end_time': " WRAPPED(20) "}",
     "1 10-20 / n1;"},
    {JOB(1, "['SUSPENDED']", "n1", ", 'user_name': '', 'user_id': 0"), "1 10-0 0/ n1;"},
    {JOB(1, "['PENDING', 'REQUEUED']", "n1", "") "," JOB(2, "'CONFIGURING'", "n1",
                                                         "") "," JOB(3, "['CANCELLED']", "", ""),
     ""},
    {JOB(9, "'RUNNING'", "n1", ", 'array_job_id': 7, 'array_task_id': 1") "," JOB(
         7, "'FAILED'", "n2", ", 'array_job_id': 7, 'array_task_id': 2"),
     "7 10-20 / n2;9 10-0 / n1;"},
    {JOB(6, "['RUNNING']", "n2", ", 'het_job_id': " WRAPPED(5)) "," JOB(5, "'COMPLETED'", "n1",
                                                                        ", 'het_job_id': 5"),
     "5 10-0 / n[1-2];"},
    {JOB(1, "'RUNNING'", "n1",
         ", 'job_resources': {'nodes': 'x', 'l': [{'name': 1}]}, 'comment': '\\\\', 'x': NaN,"
         " 'name': '}],\\'{\\u001b'"),
     "1 10-0 /}],\"{\\x1b n1;"},
    {JOB(1, "'RUNNING'", "n1", ", 'name': 'caf\xe9', 'user_id': 18446744073709551615"),
     "1 10-0 0/caf? n1;"},
    {JOB(1, "'RUNNING'", "n1", ", 'name': 'caf\xc3\xa9\\u0000x'"), "1 10-0 /caf\xc3\xa9 n1;"},
};

TEST_EACH(a_job_is_read_in_each_shape, replies)
{
    assert_jobs(read_answer("", replies[_i].reply, NULL), replies[_i].jobs);
}

TEST(a_completing_job_keeps_its_hosts_and_an_equal_answer_its_generation)
{
    const struct jobs *first = read_answer("", JOB(1, "'RUNNING'", "n[1-4]", ""), NULL);
    const struct jobs *same = read_answer("", JOB(1, "['RUNNING']", "n[1-2,3-4]", ""), first);
    const struct jobs *next = read_answer("", JOB(1, "['FAILED', 'COMPLETING']", "n3", ""), first);

    ck_assert_uint_eq(same->generation, first->generation);
    ck_assert_uint_ne(next->generation, first->generation);
    assert_jobs(next, "1 10-20 / n[1-4];");
    jobs_release(same);
    jobs_release(first);
}

TEST(a_node_stands_for_its_host)
{
    assert_jobs(read_answer("{'name': 'n2', 'hostname': 'Big.example.org'},"
                            "{'name': 'n1', 'hostname': 'big'},"
                            "{'name': 'n3', 'hostname': '10.0.0.3'},"
                            "{'name': 'n4', 'hostname': 'a,b[1-9]'}",
                            JOB(1, "'RUNNING'", "n[1-5]", ""), NULL),
                "1 10-0 / n[3-5],big;");
}

static const struct {
    const char *state;
    enum host_absence absence;
} states[] = {
    {"'idle', 'state_flags': ['POWERED_DOWN']", ABSENCE_POWERED_DOWN},
    {"['IDLE', 'POWERING_DOWN']", ABSENCE_POWERED_DOWN},
    {"['IDLE', 'NOT_RESPONDING', 'POWERING_UP']", ABSENCE_POWERED_DOWN},
    {"['DOWN', 'REBOOT_ISSUED']", ABSENCE_REBOOTING},
    {"['IDLE', 'MAINTENANCE', 'RESERVED']", ABSENCE_MAINTENANCE},
    {"['DOWN', 'NOT_RESPONDING', 'DRAIN']", ABSENCES},
    {"['ALLOCATED', 'REBOOT_REQUESTED', 'POWER_DOWN']", ABSENCES},
    {"['DOWN', 'POWERED_DOWN'], 'reason': 'ResumeTimeout reached'", ABSENCES},
    {"['IDLE'], 'next_state_after_reboot': ['POWERED_DOWN']", ABSENCES},
    {"['POWERED_DOWN']}, {'name': 'n2', 'hostname': 'n1', 'state': ['IDLE']", ABSENCES},
};

TEST_EACH(a_host_is_absent_only_by_slurms_will, states)
{
    char *node = mem_format("{'name': 'n1', 'state': %s}", states[_i].state);
    const struct jobs *jobs = read_answer(node, "", NULL);

    for (enum host_absence absence = 0; absence < ABSENCES; absence++)
        ck_assert_str_eq(jobs->absent[absence], absence == states[_i].absence ? "n1" : "");
    jobs_release(jobs);
    free(node);
}

static const char *const bad_replies[] = {
    "[]",
    "{}{}",
    "{'jobs': [[]]}",
    "{'jobs': [{}]}",
    "{'jobs': [{'job_id': }]}",
    "{'jobs': [",
    "{'a': [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[",
    "{'jobs': [" JOB(1, "'RUNNING'", "n[2-1]", "") "]}"};

TEST_EACH(a_bad_reply_is_refused, bad_replies)
{
    struct answer answer = {0};

    ck_assert_int_ne(feed(answer_jobs(&answer), bad_replies[_i]), 0);
    answer_fini(&answer);
}

TEST(the_counts_have_limits)
{
    const char *job = "{'jobs': [" JOB(1, "'RUNNING'", "n1", "") "]}";
    struct answer of_nodes = {.node_count = MOST_NODES};
    struct answer of_jobs = {.job_count = MOST_JOBS};
    struct answer of_hosts = {.placements = MOST_PLACEMENTS + 1};

    ck_assert_int_ne(feed(answer_nodes(&of_nodes), "{'nodes': [{'name': 'n1'}]}"), 0);
    assert_contains(error.text, "more nodes than the limit of 262144");
    ck_assert_int_ne(feed(answer_jobs(&of_jobs), job), 0);
    ck_assert_int_ne(feed(answer_jobs(&of_hosts), job), 0);
    assert_contains(error.text, "262144 jobs, or of 2097152 hosts");
}

static struct database *journal_with_jobs(uint64_t count)
{
    struct database *database;

    ck_assert_int_eq(database_open("", DATABASE_WRITTEN, &database, &error), 0);
    for (uint64_t id = 0; id <= count; id++)
        store_job(database, &(struct job){id + 1, 1000, id ? (id + 1) * 1000 : 0, "ana", "train",
                                          .hosts = "node[0001-1024]"});
    return database;
}

TEST(only_a_change_is_written)
{
    struct database *database = journal_with_jobs(0);
    struct job job = {1, 1000, 0, "ana", "train", .hosts = "node[0001-1024]"};

    store_jobs(database, &(struct jobs){.items = &job, .count = 1}, 5000);
    ck_assert_uint_eq(sql_run(database, "SELECT total_changes() - 1", ""), 1);
    job.limit_ms = 9000;
    store_jobs(database, &(struct jobs){.items = &job, .count = 1}, 6000);
    ck_assert_uint_eq(sql_run(database, "SELECT total_changes() - 1", ""), 2);
    ck_assert_int_eq(database_result(database, &error), 0);
    database_close(database);
}

TEST(old_jobs_are_pruned_and_running_ones_stay)
{
    struct database *database = journal_with_jobs(5000);
    struct buf text = {0};

    while (store_prune(database, 1001 * 1000, UINT64_MAX))
        continue;
    ck_assert_uint_eq(sql_run(database, "SELECT min(end_time) FROM jobs", ""), 1001 * 1000);
    while (store_prune(database, 0, 256 << 10))
        continue;
    ck_assert_uint_le(sql_run(database, "PRAGMA page_count", ""), 64);
    ck_assert_uint_gt(sql_run(database, "SELECT min(end_time) FROM jobs", ""), 1001 * 1000);
    ck_assert_int_eq(query_jobs(database, &(struct job_query){.since_ms = 5001 * 1000},
                                (struct job_visitor){put_job, &text}, &error),
                     0);
    assert_contains(buf_str(&text), "5001 1-5001 ana/train node[0001-1024];");
    assert_contains(buf_str(&text), "1 1-0 ana/train");
    buf_fini(&text);
    database_close(database);
}

static const char *const keys[][2] = {{"4711", "4711"},
                                      {"4711_0", "4711_0"},
                                      {"4711_03", "4711_3"},
                                      {"4711+1", "4711"},
                                      {""},
                                      {"0"},
                                      {"4711_"},
                                      {"4711_[1-3]"},
                                      {"4711_3+1"},
                                      {"-1"},
                                      {"4711_4294967296"},
                                      {"9223372036854775808"}};

TEST_EACH(a_job_is_named_as_squeue_names_it, keys)
{
    struct job_key key;

    ck_assert_int_eq(job_key_parse(keys[_i][0], &key), keys[_i][1] != NULL);
    ck_assert(!keys[_i][1] || strcmp(job_key_text(key).text, keys[_i][1]) == 0);
}

static bool put_task(void *text, const struct job *job)
{
    buf_printf(text, "%s%s;", job_key_text(job->in_array).text, job->is_end_estimated ? "?" : "");
    return true;
}

static void assert_stored_tasks(struct database *database, const char *expected)
{
    struct buf text = {0};

    ck_assert_int_eq(
        query_jobs(database, &(struct job_query){0}, (struct job_visitor){put_task, &text}, &error),
        0);
    ck_assert_str_eq(buf_str(&text), expected);
    buf_fini(&text);
}

TEST(the_journal_knows_a_task_and_whether_its_end_was_seen)
{
    struct database *database = journal_with_jobs(0);
    const struct jobs *task = read_answer(
        "", JOB(9, "'FAILED'", "n1", ", 'array_job_id': 7, 'array_task_id': " WRAPPED(0)), NULL);

    store_jobs(database, task, 30000);
    ck_assert_uint_eq(query_job_id(database, (struct job_key){7, true, 0}), 9);
    ck_assert_uint_eq(query_job_id(database, (struct job_key){7, true, 1}), 0);
    ck_assert_uint_eq(query_job_id(database, (struct job_key){.id = 7}), 7);
    assert_stored_tasks(database, "7_0;0?;");
    store_job(database, &(struct job){1, 1000, 30000, "ana", "train", .hosts = "node[0001-1024]"});
    assert_stored_tasks(database, "7_0;0;");
    jobs_release(task);
    database_close(database);
}

TEST(a_run_keeps_the_hosts_that_it_has_lost)
{
    struct database *database = journal_with_jobs(0);
    struct buf text = {0};

    store_job(database, &(struct job){1, 1000, 0, "ana", "train", .hosts = "node[0002-1025]"});
    ck_assert_int_eq(
        query_jobs(database, &(struct job_query){0}, (struct job_visitor){put_job, &text}, &error),
        0);
    ck_assert_str_eq(buf_str(&text), "1 1-0 ana/train node[0001-1025];");
    buf_fini(&text);
    database_close(database);
}
