#include "collectors/runner/runner.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"
#include "collectors/runner/part.h"
#include "collectors/runner/pool.h"
#include "collectors/runner/source.h"

/* How long queued reads wait behind a slow one before another worker joins in. */
#define PATIENCE_NS (5 * NS_PER_MS)
#define STOP_TIMEOUT_MS (2 * SECOND_MS)

struct runner {
    struct workplace workplace;
    const struct collector *const *collectors;
    struct source *sources[COLLECTOR_COUNT];
    uint64_t enabled;
    uint64_t interval_ns;
    uint64_t max_age_ns;
    uint64_t configured_ns; /* data from before this was read with other settings */
    pthread_t scheduler;
    pthread_cond_t schedule_changed;
    bool started;
    atomic_bool stopping;
    struct runner_observer observer;
};

/* Counts `id` through the bits of `mask`. */
#define FOR_EACH_SOURCE(mask)                                                                      \
    for (unsigned id = 0; id < COLLECTOR_COUNT; id++)                                              \
        if (BIT(id) & (mask))

static void apply_config(struct runner *runner, const struct runner_config *config,
                         struct mad_ports *mad_ports)
{
    context_release(runner->workplace.context);
    runner->workplace.context = context_new(&config->collectors, mad_ports);
    runner->workplace.context->patience_ns = config->timeout_ms * NS_PER_MS / 10;
    runner->workplace.discard_after_ms = config->interval_ms + config->timeout_ms;
    runner->interval_ns = config->interval_ms * NS_PER_MS;
    runner->max_age_ns = config->max_age_ms * NS_PER_MS;
    runner->workplace.timeout_ms = config->timeout_ms;
    runner->configured_ns = clock_now_ns();
    runner->enabled = 0;
    for (unsigned id = 0; id < COLLECTOR_COUNT; id++) {
        if (config->enabled[id])
            runner->enabled |= BIT(id);
        else
            source_disable(runner->sources[id]);
    }
}

struct runner *runner_new(const struct collector *const *collectors, struct registry *registry,
                          struct mad_ports *mad_ports, const struct runner_config *config)
{
    struct runner *runner = mem_alloc(1, sizeof(*runner));

    pthread_mutex_init(&runner->workplace.lock, NULL);
    thread_cond_init(&runner->workplace.all_done);
    thread_cond_init(&runner->schedule_changed);
    runner->workplace.pool = pool_new();
    runner->workplace.registry = registry;
    runner->collectors = collectors;
    for (unsigned id = 0; id < COLLECTOR_COUNT; id++)
        runner->sources[id] = source_new(&runner->workplace, collectors[id], id);
    apply_config(runner, config, mad_ports);
    return runner;
}

void runner_configure(struct runner *runner, const struct runner_config *config)
{
    pthread_mutex_lock(&runner->workplace.lock);
    apply_config(runner, config, runner->workplace.context->mad_ports);
    pool_add_worker(runner->workplace.pool);
    pthread_cond_signal(&runner->schedule_changed);
    pthread_mutex_unlock(&runner->workplace.lock);
}

static void start_runs(struct runner *runner, uint64_t sources, uint64_t since_ns, uint64_t now_ns)
{
    const struct collector *listed_for = NULL;
    struct names parts = {0};

    for (unsigned turn = 0; turn < COLLECTOR_COUNT; turn++) {
        /* `pma` changes places with `ports`, which waits for its counters. */
        unsigned id = turn <= COLLECTOR_PMA ? COLLECTOR_PMA - turn : turn;
        const struct collector *collector = runner->collectors[id];

        if (!(sources & BIT(id)) || source_run_time_ns(runner->sources[id]) >= since_ns)
            continue;
        if (!listed_for || listed_for->list != collector->list) {
            names_fini(&parts);
            collector->list(&runner->workplace.context->config, &parts);
            listed_for = collector;
        }
        source_start_run(runner->sources[id], &parts, now_ns);
    }
    names_fini(&parts);
}

static bool any_behind(const struct runner *runner, uint64_t sources, uint64_t since_ns)
{
    FOR_EACH_SOURCE(sources)
        if (source_is_behind(runner->sources[id], since_ns))
            return true;
    return false;
}

static void refresh(struct runner *runner, uint64_t sources, uint64_t max_age_ns)
{
    struct workplace *workplace = &runner->workplace;
    uint64_t now_ns = clock_now_ns();
    uint64_t deadline_ns = now_ns + workplace->timeout_ms * NS_PER_MS;
    uint64_t since_ns = MAX(now_ns - MIN(now_ns, max_age_ns), runner->configured_ns);

    start_runs(runner, sources & runner->enabled, since_ns, now_ns);
    do {
        pool_add_worker(workplace->pool);
        if (runner->stopping || !any_behind(runner, sources, since_ns))
            break;
        thread_cond_wait_until(&workplace->all_done, &workplace->lock,
                               MIN(now_ns + PATIENCE_NS, deadline_ns));
        now_ns = clock_now_ns();
    } while (now_ns < deadline_ns);

    if (runner->stopping)
        return;
    FOR_EACH_SOURCE(sources & runner->enabled) {
        source_give_up(runner->sources[id], since_ns, now_ns);
        if (source_run_time_ns(runner->sources[id]))
            source_publish_status(runner->sources[id]);
    }
    if (runner->observer.on_reading && (sources & runner->enabled)) {
        pthread_mutex_unlock(&workplace->lock);
        runner->observer.on_reading(runner->observer.context);
        pthread_mutex_lock(&workplace->lock);
    }
}

bool runner_refresh(struct runner *runner, uint64_t sources)
{
    pthread_mutex_lock(&runner->workplace.lock);
    refresh(runner, sources, runner->max_age_ns);
    pthread_mutex_unlock(&runner->workplace.lock);
    return !runner->stopping;
}

void runner_observe(struct runner *runner, struct runner_observer observer)
{
    runner->observer = observer;
}

/* A run for a scrape counts, so a host that is scraped every interval never reads twice. */
static uint64_t next_run_ns(const struct runner *runner)
{
    uint64_t oldest_ns = clock_now_ns();

    FOR_EACH_SOURCE(runner->enabled)
        oldest_ns = MIN(oldest_ns, source_run_time_ns(runner->sources[id]));
    return oldest_ns < runner->configured_ns ? 0 : oldest_ns + runner->interval_ns;
}

static void *schedule(void *argument)
{
    struct runner *runner = argument;

    pthread_mutex_lock(&runner->workplace.lock);
    while (!runner->stopping) {
        uint64_t due_ns = next_run_ns(runner);

        if (clock_now_ns() >= due_ns)
            refresh(runner, ALL_SOURCES, runner->interval_ns / 2);
        else
            thread_cond_wait_until(&runner->schedule_changed, &runner->workplace.lock, due_ns);
    }
    pthread_mutex_unlock(&runner->workplace.lock);
    return NULL;
}

int runner_start(struct runner *runner)
{
    int err = thread_start(&runner->scheduler, "ibwatch-timer", schedule, runner);

    runner->started = !err;
    return err;
}

void runner_interrupt(struct runner *runner)
{
    runner->stopping = true;
}

bool runner_is_interrupted(const struct runner *runner)
{
    return runner->stopping;
}

bool runner_stop(struct runner *runner)
{
    pthread_mutex_lock(&runner->workplace.lock);
    runner->stopping = true;
    pthread_cond_signal(&runner->schedule_changed);
    pthread_mutex_unlock(&runner->workplace.lock);
    if (runner->started)
        pthread_join(runner->scheduler, NULL);
    if (!pool_stop(runner->workplace.pool, STOP_TIMEOUT_MS))
        return false;

    for (unsigned id = 0; id < COLLECTOR_COUNT; id++)
        source_free(runner->sources[id]);
    context_release(runner->workplace.context);
    pthread_cond_destroy(&runner->schedule_changed);
    pthread_cond_destroy(&runner->workplace.all_done);
    pthread_mutex_destroy(&runner->workplace.lock);
    free(runner);
    return true;
}

uint64_t runner_enabled(struct runner *runner)
{
    pthread_mutex_lock(&runner->workplace.lock);
    uint64_t enabled = runner->enabled;
    pthread_mutex_unlock(&runner->workplace.lock);
    return enabled;
}

uint64_t runner_read_time_ms(struct runner *runner, unsigned collector)
{
    pthread_mutex_lock(&runner->workplace.lock);
    uint64_t time_ns = source_published_run_time_ns(runner->sources[collector]);
    pthread_mutex_unlock(&runner->workplace.lock);
    return time_ns / NS_PER_MS;
}

bool runner_is_ready(struct runner *runner)
{
    bool ready = true;

    pthread_mutex_lock(&runner->workplace.lock);
    FOR_EACH_SOURCE(runner->enabled)
        ready &= source_has_run(runner->sources[id]);
    pthread_mutex_unlock(&runner->workplace.lock);
    return ready;
}
