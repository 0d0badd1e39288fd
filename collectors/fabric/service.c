#include "collectors/fabric/service.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"
#include "collectors/fabric/publish.h"
#include "collectors/fabric/sums.h"
#include "collectors/schema/agent.h"

#define LONGEST_SWEEP_MS (2 * MINUTE_MS)
#define STOP_TIMEOUT_MS (2 * SECOND_MS)

/* Polls, and the walks that follow their changes, take at most these parts of the time, as their
 * SMPs compete with the subnet manager's. */
enum { SHARE_OF_POLLS = 5, SHARE_OF_WALKS = 2 };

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
    uint64_t interval_ms;
    uint64_t discovery_interval_ms;
    uint64_t state_interval_ms;
    uint64_t full_due_ms;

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
        service->interval_ms = plan->interval_ms;
        service->discovery_interval_ms = plan->discovery_interval_ms;
        service->state_interval_ms = plan->state_interval_ms;
        service->full_due_ms = 0;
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
    snapshot_seal(own);

    const struct snapshot *parts[] = {sweeper_describe(service->sweeper, topology), own};
    const struct snapshot *all = snapshot_merge(parts, COUNT_OF(parts));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        snapshot_release(parts[i]);
    return all;
}

static void publish(struct fabric_service *service, int err, uint64_t started_ns, bool is_a_run)
{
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

int fabric_service_sweep(struct fabric_service *service, struct sweep_order order)
{
    if (!order.only_changes)
        take_next_plan(service);
    if (!service->sweeper)
        return 0;

    uint64_t started_ns = clock_now_ns();
    pthread_mutex_lock(&service->lock);
    service->sweep_started_ms = started_ns / NS_PER_MS;
    pthread_mutex_unlock(&service->lock);

    order.wall_ms = clock_wall_ms();
    order.monotonic_ms = clock_now_ms();
    order.cancelled = &service->stopping;
    order.full = !order.only_changes && started_ns / NS_PER_MS >= service->full_due_ms;
    if (order.full)
        service->full_due_ms = started_ns / NS_PER_MS + service->discovery_interval_ms;

    int err = sweeper_sweep(service->sweeper, &order);
    if (err == -ECANCELED)
        return err;
    /* Stored first: whatever a scrape has shown must survive a kill. */
    sweeper_save(service->sweeper);
    publish(service, err, started_ns, !order.only_changes);
    service->observer.on_reading(service->observer.context);
    return err;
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

/* Returns when the next poll may begin. A link that flaps must not keep the walk going. */
static uint64_t follow_change(struct fabric_service *service)
{
    uint64_t started_ns = clock_now_ns();

    if (fabric_service_sweep(service, (struct sweep_order){.only_changes = true}) == -ECANCELED)
        return UINT64_MAX;
    return started_ns + SHARE_OF_WALKS * (clock_now_ns() - started_ns);
}

static void watch_until_next_sweep(struct fabric_service *service, uint64_t swept_ns)
{
    uint64_t due_ns = swept_ns + service->interval_ms * NS_PER_MS;
    uint64_t period_ns = service->state_interval_ms * NS_PER_MS;
    uint64_t poll_ns = period_ns ? swept_ns + period_ns : UINT64_MAX;
    bool has_changed = sweeper_knock(service->sweeper, &service->stopping);

    for (;;) {
        uint64_t rested_ns = has_changed && clock_now_ns() < due_ns ? follow_change(service) : 0;

        if (!rest_until(service, MIN(MAX(poll_ns, rested_ns), due_ns)) || clock_now_ns() >= due_ns)
            return;

        uint64_t started_ns = clock_now_ns();
        has_changed = sweeper_poll(service->sweeper, &service->stopping);
        poll_ns = started_ns + MAX(period_ns, SHARE_OF_POLLS * (clock_now_ns() - started_ns));
    }
}

static void *run(void *argument)
{
    struct fabric_service *service = argument;

    while (!service->stopping) {
        uint64_t started_ns = clock_now_ns();
        int err = fabric_service_sweep(service, (struct sweep_order){0});

        if (!service->sweeper) {
            rest_until(service, started_ns + DAY_MS * NS_PER_MS);
            continue;
        }
        if (err == 0 || err == -ETIME)
            sweeper_reset_counters(service->sweeper);
        watch_until_next_sweep(service, started_ns);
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
