#include "collectors/fabric/service.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"
#include "collectors/fabric/pace.h"
#include "collectors/fabric/publish.h"
#include "collectors/fabric/sums.h"
#include "collectors/schema/agent.h"

#define LONGEST_SWEEP_MS (2 * MINUTE_MS)
#define STOP_TIMEOUT_MS (2 * SECOND_MS)

struct fabric_service {
    struct registry *registry;
    struct mad_ports *mad_ports;
    struct runner_observer observer;
    struct registry_slot *data_slot;
    struct registry_slot *status_slot;
    pthread_t thread;
    bool started;
    atomic_bool stopping;

    /* Only the sweeping thread uses these. */
    struct sweeper *sweeper;
    struct sums sums;
    enum fabric_series series;
    struct pace pace;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    const struct topology *topology; /* whose tables are in `data_slot` */
    struct fabric_plan *next_plan;
    bool has_next_plan;
    bool is_on;
    bool has_run;
    bool overdue;
    uint64_t sweep_started_ms; /* 0 between sweeps */
    uint64_t duration_ns;
    uint64_t runs;
    int error;
};

struct fabric_service *fabric_service_new(struct registry *registry, struct mad_ports *mad_ports,
                                          struct runner_observer observer)
{
    struct fabric_service *service = mem_alloc(1, sizeof(*service));

    service->registry = registry;
    service->mad_ports = mad_ports;
    service->observer = observer;
    service->data_slot = registry_slot_new(registry, SOURCE_FABRIC);
    service->status_slot = registry_slot_new(registry, SOURCE_FABRIC);
    pthread_mutex_init(&service->lock, NULL);
    thread_cond_init(&service->changed);
    return service;
}

/* With the lock held. Takes over both, which are NULL to withdraw the last sweep. */
static void show(struct fabric_service *service, const struct topology *topology,
                 const struct snapshot *snapshot)
{
    topology_release(service->topology);
    service->topology = topology;
    registry_publish(service->data_slot, snapshot);
}

void fabric_service_plan(struct fabric_service *service, struct fabric_plan *plan)
{
    pthread_mutex_lock(&service->lock);
    fabric_plan_free(service->next_plan);
    service->next_plan = plan;
    service->has_next_plan = true;
    service->is_on = plan != NULL;
    if (!plan) {
        service->has_run = false;
        show(service, NULL, NULL);
        registry_publish(service->status_slot, NULL);
    }
    pthread_cond_signal(&service->changed);
    pthread_mutex_unlock(&service->lock);
}

static void take_next_plan(struct fabric_service *service)
{
    pthread_mutex_lock(&service->lock);
    struct fabric_plan *plan = service->next_plan;
    bool has_plan = service->has_next_plan;
    service->next_plan = NULL;
    service->has_next_plan = false;
    pthread_mutex_unlock(&service->lock);

    if (has_plan && !plan) {
        sweeper_free(service->sweeper);
        service->sweeper = NULL;
        sums_fini(&service->sums);
    } else if (plan) {
        service->series = plan->series;
        service->pace = pace_of_plan(plan);
        if (service->sweeper)
            sweeper_replan(service->sweeper, plan);
        else
            service->sweeper = sweeper_new(plan, service->mad_ports);
    }
}

/* With the lock held. The user turned the collector on, so having no port to sweep from is a
 * failure. */
static void publish_status(struct fabric_service *service)
{
    struct snapshot *status = snapshot_new();
    struct row row = snapshot_add_row(status, &collector_schema, KEY(FABRIC_NAME));

    row_set(row, COLLECTOR_SUCCESS, !service->error && !service->overdue);
    row_set(row, COLLECTOR_AVAILABLE, service->error != -ENODEV);
    row_set(row, COLLECTOR_DURATION, service->duration_ns / 1000);
    row_set(row, COLLECTOR_RUNS, service->runs);
    row_set(row, COLLECTOR_OVERDUE, service->overdue);
    snapshot_seal(status);
    registry_publish(service->status_slot, status);
}

static void explain(int err, const struct topology *topology)
{
    if (err == -ETIME)
        log_warning("collector fabric: so many queries failed that the sweep is incomplete: the "
                    "nodes behind %zu ports are unknown",
                    topology->unasked);
    else if (err == -ENETDOWN)
        log_warning("collector fabric: no local port that answers leads into the fabric; check the "
                    "host's link, fabric.ports and fabric.m-key-file");
    else if (err)
        log_warning("collector fabric: no local InfiniBand port answers subnet management queries; "
                    "check fabric.ports, access to umad, and fabric.m-key-file");
}

static const struct snapshot *describe(struct fabric_service *service,
                                       const struct topology *topology)
{
    struct snapshot *own = snapshot_new();

    sums_publish(&service->sums, topology, own);
    if (service->series == SERIES_COMPACT)
        publish_compact(topology, own);
    return sweeper_describe(service->sweeper, topology, own);
}

static void publish(struct fabric_service *service, enum walk_depth depth, int err,
                    uint64_t started_ns)
{
    bool is_a_run = depth != WALK_CHANGES;
    const struct topology *topology = sweeper_topology(service->sweeper);
    const struct snapshot *snapshot = describe(service, topology);
    uint64_t took_ns = clock_now_ns() - started_ns;

    pthread_mutex_lock(&service->lock);
    if (err != service->error)
        explain(err, topology);
    service->error = err;
    service->duration_ns = is_a_run ? took_ns : service->duration_ns;
    service->runs += is_a_run;
    service->sweep_started_ms = 0;
    service->overdue = false;
    service->has_run = service->is_on;
    if (service->is_on) {
        show(service, topology, snapshot);
        publish_status(service);
    } else {
        topology_release(topology);
        snapshot_release(snapshot);
    }
    pthread_mutex_unlock(&service->lock);
    log_debug("collector fabric: %s in %u ms", is_a_run ? "swept" : "followed a change",
              (unsigned)(took_ns / NS_PER_MS));
}

static int walk_and_publish(struct fabric_service *service, struct sweep_order order)
{
    uint64_t started_ns = clock_now_ns();

    pthread_mutex_lock(&service->lock);
    service->sweep_started_ms = started_ns / NS_PER_MS;
    pthread_mutex_unlock(&service->lock);

    order.wall_ms = clock_wall_ms();
    order.monotonic_ms = clock_now_ms();
    order.cancelled = &service->stopping;

    int err = sweeper_sweep(service->sweeper, &order);
    if (err == -ECANCELED)
        return err;
    /* Stored first: whatever a scrape has shown must survive a kill. */
    sweeper_save(service->sweeper);
    publish(service, order.depth, err, started_ns);
    service->observer.on_reading(service->observer.context);
    return err;
}

int fabric_service_sweep(struct fabric_service *service, struct sweep_order order)
{
    take_next_plan(service);
    if (!service->sweeper)
        return 0;
    order.depth = pace_begin_sweep(&service->pace, clock_now_ns());
    return walk_and_publish(service, order);
}

void fabric_service_judge_again(struct fabric_service *service)
{
    const struct topology *topology = sweeper_topology(service->sweeper);
    const struct snapshot *snapshot = describe(service, topology);

    pthread_mutex_lock(&service->lock);
    show(service, topology, snapshot);
    pthread_mutex_unlock(&service->lock);
}

/* Returns false if the service is to stop, or has a new plan. */
static bool rest_until(struct fabric_service *service, uint64_t due_ns)
{
    pthread_mutex_lock(&service->lock);
    while (!service->stopping && !service->has_next_plan && clock_now_ns() < due_ns)
        thread_cond_wait_until(&service->changed, &service->lock, due_ns);

    bool goes_on = !service->stopping && !service->has_next_plan;
    pthread_mutex_unlock(&service->lock);
    return goes_on;
}

static void follow_change(struct fabric_service *service)
{
    uint64_t began_ns = clock_now_ns();

    if (began_ns >= service->pace.sweep_due_ns)
        return;
    walk_and_publish(service, (struct sweep_order){.depth = WALK_CHANGES});
    pace_note_walk(&service->pace, began_ns, clock_now_ns());
}

static void watch_until_next_sweep(struct fabric_service *service)
{
    struct pace *pace = &service->pace;

    if (sweeper_knock(service->sweeper, &service->stopping))
        follow_change(service);
    while (rest_until(service, MIN(pace->poll_due_ns, pace->sweep_due_ns)) &&
           clock_now_ns() < pace->sweep_due_ns) {
        uint64_t began_ns = clock_now_ns();
        bool has_changed = sweeper_poll(service->sweeper, &service->stopping);

        pace_note_poll(pace, began_ns, clock_now_ns());
        if (has_changed)
            follow_change(service);
    }
}

static void *run(void *argument)
{
    struct fabric_service *service = argument;

    while (!service->stopping) {
        int err = fabric_service_sweep(service, (struct sweep_order){0});

        if (!service->sweeper) {
            rest_until(service, clock_now_ns() + DAY_MS * NS_PER_MS);
            continue;
        }
        if (err == 0 || err == -ETIME)
            sweeper_reset_counters(service->sweeper);
        watch_until_next_sweep(service);
    }
    return NULL;
}

int fabric_service_start(struct fabric_service *service)
{
    int err = thread_start(&service->thread, "ibwatch-fabric", run, service);

    service->started = !err;
    return err;
}

struct sweeper *fabric_service_sweeper(const struct fabric_service *service)
{
    return service->sweeper;
}

bool fabric_service_stop(struct fabric_service *service)
{
    pthread_mutex_lock(&service->lock);
    service->stopping = true;
    pthread_cond_signal(&service->changed);
    pthread_mutex_unlock(&service->lock);
    if (service->started && !thread_join_within(service->thread, STOP_TIMEOUT_MS))
        return false;

    sweeper_free(service->sweeper);
    sums_fini(&service->sums);
    topology_release(service->topology);
    fabric_plan_free(service->next_plan);
    registry_slot_free(service->data_slot);
    registry_slot_free(service->status_slot);
    pthread_cond_destroy(&service->changed);
    pthread_mutex_destroy(&service->lock);
    free(service);
    return true;
}

bool fabric_service_is_on(struct fabric_service *service)
{
    pthread_mutex_lock(&service->lock);
    bool is_on = service->is_on;
    pthread_mutex_unlock(&service->lock);
    return is_on;
}

bool fabric_service_is_sweeping(struct fabric_service *service)
{
    pthread_mutex_lock(&service->lock);
    bool is_sweeping = service->sweep_started_ms && !service->overdue;
    pthread_mutex_unlock(&service->lock);
    return is_sweeping;
}

bool fabric_service_is_ready(struct fabric_service *service)
{
    pthread_mutex_lock(&service->lock);
    bool ready = !service->is_on || service->has_run || service->overdue;
    pthread_mutex_unlock(&service->lock);
    return ready;
}

void fabric_service_expire(struct fabric_service *service)
{
    pthread_mutex_lock(&service->lock);
    if (service->is_on && !service->overdue && service->sweep_started_ms &&
        clock_now_ms() - service->sweep_started_ms > LONGEST_SWEEP_MS) {
        log_warning("collector fabric: the sweep has not ended after two minutes, so the previous "
                    "sweep's results are withdrawn");
        service->overdue = true;
        show(service, NULL, NULL);
        publish_status(service);
    }
    pthread_mutex_unlock(&service->lock);
}

const struct topology *fabric_service_topology(struct fabric_service *service,
                                               const struct snapshot **all)
{
    fabric_service_expire(service);
    pthread_mutex_lock(&service->lock);
    const struct topology *topology = topology_acquire(service->topology);
    if (all)
        *all = registry_acquire(service->registry, ALL_SOURCES);
    pthread_mutex_unlock(&service->lock);
    return topology;
}
