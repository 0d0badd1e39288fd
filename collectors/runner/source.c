#include "collectors/runner/source.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/runner/part.h"
#include "collectors/runner/pool.h"
#include "collectors/schema/agent.h"

struct task {
    struct pool_job job;
    TAILQ_ENTRY(task) link;
    struct source *source;
    char *name;
    uint64_t inode;
    struct registry_slot *slot; /* NULL once retired: the worker then frees the task */

    /* A worker uses the part without the lock, while `busy`. */
    struct part *part;
    const struct collector_context *part_context; /* NULL asks for a new part */

    bool busy;     /* queued or running */
    bool awaited;  /* scrapes wait for it: not once it is overdue, nor if it was so last time */
    bool given_up; /* on the reading under way */
    bool slow;
    bool slow_logged;
    bool has_data;
    bool failed;
    uint64_t wanted_ns; /* a reading that started at or after this is asked for */
    uint64_t read_ns;   /* when the last finished one started */
    uint64_t duration_ns;
    uint64_t dormant_until_ms;
};

TAILQ_HEAD(task_list, task);

struct source {
    struct workplace *workplace;
    const struct collector *collector;
    unsigned id;
    struct task_list tasks; /* in the order of their names */
    struct task_list retired;
    struct registry_slot *summary_slot;
    struct registry_slot *status_slot;
    uint64_t run_time_ns;
    uint64_t published_run_time_ns;
    uint64_t runs;
    uint64_t read_errors;
    bool has_run;
    bool unavailable_logged;
};

struct source *source_new(struct workplace *workplace, const struct collector *collector,
                          unsigned id)
{
    struct source *source = mem_alloc(1, sizeof(*source));

    source->workplace = workplace;
    source->collector = collector;
    source->id = id;
    source->summary_slot = registry_slot_new(workplace->registry, id);
    source->status_slot = registry_slot_new(workplace->registry, id);
    TAILQ_INIT(&source->tasks);
    TAILQ_INIT(&source->retired);
    return source;
}

static void free_task(struct task *task)
{
    registry_slot_free(task->slot);
    part_free(task->part);
    free(task->name);
    free(task);
}

static void free_tasks(struct task_list *tasks)
{
    for (struct task *task = TAILQ_FIRST(tasks), *next; task; task = next) {
        next = TAILQ_NEXT(task, link);
        free_task(task);
    }
}

void source_free(struct source *source)
{
    free_tasks(&source->tasks);
    free_tasks(&source->retired);
    registry_slot_free(source->summary_slot);
    registry_slot_free(source->status_slot);
    free(source);
}

static void queue_task(struct task *task)
{
    task->busy = true;
    task->given_up = false;
    task->awaited = task->slot && !task->slow;
    task->source->workplace->awaited += task->awaited;
    pool_submit(task->source->workplace->pool, &task->job);
}

static void stop_awaiting(struct task *task)
{
    struct workplace *workplace = task->source->workplace;

    if (task->awaited && --workplace->awaited == 0)
        pthread_cond_broadcast(&workplace->all_done);
    task->awaited = false;
}

static void accept_result(struct task *task, struct part_result *result, uint64_t started_ns)
{
    struct source *source = task->source;

    task->read_ns = started_ns;
    task->duration_ns = clock_now_ns() - started_ns;
    if (task->duration_ns > source->workplace->discard_after_ms * NS_PER_MS) {
        snapshot_release(result->snapshot);
        *result = (struct part_result){.failed = true};
    }
    task->slow = task->given_up || task->duration_ns > source->workplace->timeout_ms * NS_PER_MS;
    if (task->slow_logged && !task->slow) {
        log_info("collector %s: %s answers in time again", source->collector->name, task->name);
        task->slow_logged = false;
    }
    task->has_data = result->snapshot != NULL;
    task->failed = result->failed;
    task->dormant_until_ms = result->dormant_until_ms;
    source->read_errors += result->read_errors;
    if (result->snapshot)
        registry_publish(task->slot, result->snapshot);
    else
        registry_withdraw(task->slot);
}

/* Called and returns with the lock held, but reads without it. */
static void read_task(struct task *task)
{
    struct workplace *workplace = task->source->workplace;
    struct part *outdated = NULL;

    if (task->part_context != workplace->context) {
        outdated = task->part;
        task->part = part_new(task->source->collector, task->name, workplace->context);
        task->part_context = workplace->context;
    }
    pthread_mutex_unlock(&workplace->lock);

    uint64_t started_ns = clock_now_ns();
    part_free(outdated);
    struct part_result result = part_read(task->part, started_ns / NS_PER_MS);

    pthread_mutex_lock(&workplace->lock);
    if (task->slot)
        accept_result(task, &result, started_ns);
    else
        snapshot_release(result.snapshot);
}

static void run_task(struct pool_job *job)
{
    struct task *task = (struct task *)job;
    struct workplace *workplace = task->source->workplace;

    pthread_mutex_lock(&workplace->lock);
    if (task->slot)
        read_task(task);
    stop_awaiting(task);
    task->busy = false;

    bool retired = !task->slot;
    if (retired)
        TAILQ_REMOVE(&task->source->retired, task, link);
    else if (task->read_ns < task->wanted_ns)
        queue_task(task);
    pthread_mutex_unlock(&workplace->lock);
    if (retired)
        free_task(task);
}

/* Even closing a device can block, so that too is left to a worker. */
static void retire_task(struct task *task)
{
    struct source *source = task->source;

    registry_slot_free(task->slot);
    task->slot = NULL;
    TAILQ_REMOVE(&source->tasks, task, link);
    TAILQ_INSERT_TAIL(&source->retired, task, link);
    if (!task->busy)
        queue_task(task);
    stop_awaiting(task);
}

static struct task *insert_task(struct source *source, struct task *before, const char *name)
{
    struct task *task = mem_alloc(1, sizeof(*task));

    task->job.run = run_task;
    task->source = source;
    task->name = mem_strdup(name);
    task->slot = registry_slot_new(source->workplace->registry, source->id);
    if (before)
        TAILQ_INSERT_BEFORE(before, task, link);
    else
        TAILQ_INSERT_TAIL(&source->tasks, task, link);
    return task;
}

/* Retires tasks from `task` on until one is not before `name` (NULL: all), and returns that one. */
static struct task *retire_before(struct task *task, const char *name)
{
    while (task && (!name || text_compare_index(task->name, name) < 0)) {
        struct task *next = TAILQ_NEXT(task, link);

        retire_task(task);
        task = next;
    }
    return task;
}

static void want_reading(struct task *task, uint64_t inode, uint64_t now_ns)
{
    if (task->inode != inode)
        task->part_context = NULL;
    task->inode = inode;
    if (task->part_context == task->source->workplace->context &&
        now_ns / NS_PER_MS < task->dormant_until_ms)
        return;
    task->wanted_ns = now_ns;
    if (!task->busy)
        queue_task(task);
}

void source_start_run(struct source *source, const struct names *parts, uint64_t now_ns)
{
    struct task *task = TAILQ_FIRST(&source->tasks);

    source->run_time_ns = now_ns;
    source->workplace->context->run_ns[source->id] = now_ns;
    source->runs++;
    for (size_t i = 0; i < parts->count; i++) {
        const struct name *name = &parts->items[i];

        task = retire_before(task, name->text);
        if (!task || strcmp(task->name, name->text) != 0)
            task = insert_task(source, task, name->text);
        want_reading(task, name->inode, now_ns);
        task = TAILQ_NEXT(task, link);
    }
    retire_before(task, NULL);

    if (source->collector->summarise) {
        struct snapshot *summary = snapshot_new();

        source->collector->summarise(&source->workplace->context->config, parts, summary);
        snapshot_seal(summary);
        registry_publish(source->summary_slot, summary);
    }
}

void source_disable(struct source *source)
{
    retire_before(TAILQ_FIRST(&source->tasks), NULL);
    registry_publish(source->summary_slot, NULL);
    registry_publish(source->status_slot, NULL);
    source->run_time_ns = 0;
    source->has_run = false;
}

uint64_t source_run_time_ns(const struct source *source)
{
    return source->run_time_ns;
}

static bool task_is_behind(const struct task *task, uint64_t since_ns)
{
    return task->awaited && task->read_ns < since_ns;
}

bool source_is_behind(const struct source *source, uint64_t since_ns)
{
    const struct task *task;

    TAILQ_FOREACH(task, &source->tasks, link)
        if (task_is_behind(task, since_ns))
            return true;
    return false;
}

/* A slow device's last reading is served while the next is under way, but not for ever. */
static bool has_expired(const struct task *task, uint64_t now_ns)
{
    uint64_t age_ns = now_ns - MIN(now_ns, task->read_ns + task->duration_ns);

    return task->busy && task->slow && task->has_data &&
           age_ns > task->source->workplace->discard_after_ms * NS_PER_MS;
}

void source_give_up(struct source *source, uint64_t since_ns, uint64_t now_ns)
{
    struct task *task;

    TAILQ_FOREACH(task, &source->tasks, link) {
        if (!task_is_behind(task, since_ns) && !has_expired(task, now_ns))
            continue;
        stop_awaiting(task);
        task->slow = task->given_up = true;
        task->has_data = false;
        registry_withdraw(task->slot);
        if (!task->slow_logged)
            log_warning("collector %s: %s did not answer within host.timeout; scrapes no longer "
                        "wait for it",
                        source->collector->name, task->name);
        task->slow_logged = true;
    }
}

void source_publish_status(struct source *source)
{
    struct snapshot *status = snapshot_new();
    const char *name = source->collector->name;
    struct row row = snapshot_add_row(status, &collector_schema, KEY(name));
    uint64_t duration_ns = 0;
    unsigned overdue = 0;
    bool failed = false;
    bool available = false;
    const struct task *task;

    TAILQ_FOREACH(task, &source->tasks, link) {
        bool is_overdue = task->slow && !task->has_data;

        if (task->failed || is_overdue)
            row_set(snapshot_add_row(status, &failing_part_schema, KEY(name, task->name)),
                    PART_FAILING, 1);
        duration_ns += task->duration_ns;
        overdue += is_overdue;
        failed |= task->failed || overdue;
        available |= task->has_data || failed;
    }
    row_set(row, COLLECTOR_SUCCESS, !failed);
    row_set(row, COLLECTOR_AVAILABLE, available);
    row_set(row, COLLECTOR_DURATION, duration_ns / 1000);
    row_set(row, COLLECTOR_RUNS, source->runs);
    row_set(row, COLLECTOR_READ_ERRORS, source->read_errors);
    row_set(row, COLLECTOR_OVERDUE, overdue);
    snapshot_seal(status);
    registry_publish(source->status_slot, status);

    if (!available && !source->unavailable_logged)
        log_info("collector %s is unavailable: %s", name, source->collector->unavailable);
    source->unavailable_logged = !available;
    source->has_run = true;
    source->published_run_time_ns = source->run_time_ns;
}

uint64_t source_published_run_time_ns(const struct source *source)
{
    return source->published_run_time_ns;
}

bool source_has_run(const struct source *source)
{
    return source->has_run;
}
