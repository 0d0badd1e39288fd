#include "collectors/readers/service.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/port.h"

#define STOP_TIMEOUT_MS (2 * SECOND_MS)

/* An interval is cut into slices, each of which visits what is due within it and then publishes. */
enum { SLICES = 60, SHORTEST_SLICE_MS = 100, LONGEST_SLICE_MS = 5000 };

/* How a command waits for a change that may be in progress. */
enum { MOST_LOOKS_AGAIN = 3, PAUSE_BEFORE_LOOK_MS = 2000 };

/* What the settings say. */
struct orders {
    struct reader_config config;
    struct names excluded;
    struct state_folder state;
};

struct reader_service {
    struct reader_setting setting;
    struct registry_slot *data_slot;
    struct registry_slot *status_slot;
    atomic_bool stopping;

    /* Only the thread that runs the readers changes these. */
    struct orders orders;
    struct roster roster;
    bool is_current; /* the roster follows a sweep or a reading that has not been withdrawn */
    bool has_news;   /* that are not published yet */
    uint64_t round_began_ms;
    uint64_t round_ms;
    uint64_t rounds;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool started;
    bool is_woken;
    bool is_on;
    struct orders *next_orders;
};

static void orders_fini(struct orders *orders)
{
    free(orders->config.file);
    names_fini(&orders->excluded);
    state_folder_fini(&orders->state);
}

static void drop_next_orders(struct reader_service *service)
{
    if (service->next_orders)
        orders_fini(service->next_orders);
    free(service->next_orders);
    service->next_orders = NULL;
}

struct reader_service *reader_service_new(struct reader_setting setting)
{
    struct reader_service *service = mem_alloc(1, sizeof(*service));

    service->setting = setting;
    service->data_slot = registry_slot_new(setting.registry, setting.source);
    service->status_slot = registry_slot_new(setting.registry, setting.source);
    roster_init(&service->roster, setting.group, setting.mad_ports);
    service->roster.excluded = &service->orders.excluded;
    pthread_mutex_init(&service->lock, NULL);
    thread_cond_init(&service->changed);
    return service;
}

/* A node that cannot be read is unsupported or unknown, so the collector never fails. */
static struct row add_status(const struct reader_service *service, struct snapshot *status)
{
    struct row row = snapshot_add_row(status, &collector_schema, KEY(service->setting.group->name));

    row_set(row, COLLECTOR_SUCCESS, 1);
    row_set(row, COLLECTOR_OVERDUE, 0);
    row_set(row, COLLECTOR_RUNS, 0);
    return row;
}

static void show(struct registry_slot *slot, struct snapshot *snapshot)
{
    snapshot_seal(snapshot);
    registry_publish(slot, snapshot);
}

void reader_service_configure(struct reader_service *service, struct reader_config config,
                              const struct names *excluded, const struct state_folder *state)
{
    struct orders *orders = mem_alloc(1, sizeof(*orders));

    orders->config = config;
    orders->config.file = mem_strdup(config.file ? config.file : "");
    names_add_all(&orders->excluded, excluded);
    state_folder_copy(&orders->state, state);
    pthread_mutex_lock(&service->lock);
    drop_next_orders(service);
    service->next_orders = orders;
    /* Until the first round has ended, the lack of a finding must prove nothing. */
    if (config.enabled && !service->is_on) {
        struct snapshot *status = snapshot_new();

        add_status(service, status);
        show(service->status_slot, status);
    } else if (!config.enabled) {
        registry_publish(service->data_slot, NULL);
        registry_publish(service->status_slot, NULL);
    }
    service->is_on = config.enabled;
    service->is_woken = true;
    pthread_cond_signal(&service->changed);
    pthread_mutex_unlock(&service->lock);
}

bool reader_service_is_on(struct reader_service *service)
{
    pthread_mutex_lock(&service->lock);
    bool is_on = service->is_on;
    pthread_mutex_unlock(&service->lock);
    return is_on;
}

/* Returns whether there were any. */
static bool take_orders(struct reader_service *service)
{
    struct roster *roster = &service->roster;

    pthread_mutex_lock(&service->lock);
    struct orders *orders = service->next_orders;
    service->next_orders = NULL;
    pthread_mutex_unlock(&service->lock);
    if (!orders)
        return false;

    orders_fini(&service->orders);
    service->orders = *orders;
    free(orders);
    roster->file = service->orders.config.file;
    roster_configure(roster, service->orders.config.interval_ms,
                     service->orders.config.publishes_details, clock_now_ms());
    if (service->orders.config.enabled) {
        roster->group->configure(roster, &service->orders.state);
    } else {
        roster_follow_fabric(roster, NULL, clock_now_ms());
        if (roster->group->turn_off)
            roster->group->turn_off(roster);
        service->rounds = service->round_began_ms = 0;
    }
    return true;
}

/* Returns whether the roster has news. */
static bool follow_source(struct reader_service *service)
{
    bool has_news = false;

    if (fabric_service_is_on(service->setting.fabric)) {
        const struct topology *topology = fabric_service_topology(service->setting.fabric, NULL);

        service->is_current = topology != NULL;
        if (topology)
            has_news = roster_follow_fabric(&service->roster, topology, clock_now_ms());
        topology_release(topology);
    } else {
        const struct table *ports = snapshot_trade_for_table(
            registry_acquire(service->setting.registry, ALL_SOURCES), &port_schema);

        service->is_current = true;
        has_news = roster_follow_host(&service->roster, ports, clock_now_ms());
        table_release(ports);
    }
    return has_news;
}

static void publish(struct reader_service *service)
{
    struct snapshot *data = snapshot_new();
    struct snapshot *status = snapshot_new();
    bool is_available = roster_publish(&service->roster, clock_now_ms(), data);
    struct row row = add_status(service, status);

    row_set(row, COLLECTOR_AVAILABLE, is_available);
    row_set(row, COLLECTOR_RUNS, service->rounds);
    if (service->rounds)
        row_set(row, COLLECTOR_DURATION, service->round_ms * 1000);

    pthread_mutex_lock(&service->lock);
    if (service->is_on) {
        show(service->data_slot, data);
        show(service->status_slot, status);
    } else {
        snapshot_release(data);
        snapshot_release(status);
    }
    pthread_mutex_unlock(&service->lock);
    service->setting.observer.on_reading(service->setting.observer.context);
}

/* Returns whether anything was read. */
static bool visit_sites(struct reader_service *service, uint64_t ahead_ms, uint64_t limit_ms)
{
    uint64_t now_ms = clock_now_ms();

    if (!service->is_current)
        return false;
    if (!service->round_began_ms)
        service->round_began_ms = now_ms;

    bool has_read = round_run(
        &service->roster, &(struct round_order){now_ms + ahead_ms, limit_ms, &service->stopping});
    now_ms = clock_now_ms();
    if ((has_read || !service->rounds) && round_finish(&service->roster, now_ms)) {
        service->round_ms = now_ms - service->round_began_ms;
        service->round_began_ms = 0;
        service->rounds++;
        return true;
    }
    return has_read;
}

/* A command cannot wait until what has looked wrong is due for its second look. */
static void look_again(struct reader_service *service)
{
    unsigned looks = 0;

    do {
        if (service->roster.awaits_change)
            clock_sleep_ms(PAUSE_BEFORE_LOOK_MS);
        visit_sites(service, SECOND_LOOK_MS, 0);
        publish(service);
    } while (service->roster.awaits_change && ++looks < MOST_LOOKS_AGAIN);
}

void reader_service_run_once(struct reader_service *service, const struct site_filter *filter)
{
    take_orders(service);
    if (!service->orders.config.enabled)
        return;
    follow_source(service);
    if (filter) {
        round_hurry(&service->roster, *filter, clock_now_ms());
        visit_sites(service, 0, 0);
        publish(service);
        look_again(service);
    } else {
        publish(service);
    }
}

/* Returns when the next turn is due. */
static uint64_t take_turn(struct reader_service *service, bool is_woken)
{
    struct roster *roster = &service->roster;

    service->has_news |= take_orders(service);
    if (!service->orders.config.enabled)
        return UINT64_MAX;

    uint64_t slice_ms = MIN(MAX(roster->interval_ms / SLICES, SHORTEST_SLICE_MS), LONGEST_SLICE_MS);
    if (is_woken)
        service->has_news |= follow_source(service);
    service->has_news |= visit_sites(service, MIN(slice_ms, roster->interval_ms / 2), slice_ms);

    /* Values also go when they have become too old. A sweep holds two generations of its tables, so
     * ours are built at its end, which wakes us. */
    if (!service->stopping && (clock_now_ms() >= roster->now_ms + roster->interval_ms ||
                               (service->has_news && (is_woken || !fabric_service_is_sweeping(
                                                                      service->setting.fabric))))) {
        publish(service);
        service->has_news = false;
    }
    return MIN(service->is_current ? round_next_due_ms(roster) : UINT64_MAX,
               roster->now_ms + roster->interval_ms);
}

static void *run(void *argument)
{
    struct reader_service *service = argument;
    uint64_t due_ms = 0;

    pthread_mutex_lock(&service->lock);
    while (!service->stopping) {
        bool is_woken = service->is_woken;

        if (is_woken || clock_now_ms() >= due_ms) {
            service->is_woken = false;
            pthread_mutex_unlock(&service->lock);
            due_ms = take_turn(service, is_woken);
            pthread_mutex_lock(&service->lock);
        } else if (due_ms == UINT64_MAX) {
            pthread_cond_wait(&service->changed, &service->lock);
        } else {
            thread_cond_wait_until(&service->changed, &service->lock, due_ms * NS_PER_MS);
        }
    }
    pthread_mutex_unlock(&service->lock);
    return NULL;
}

void reader_service_wake(struct reader_service *service)
{
    pthread_mutex_lock(&service->lock);
    if (service->is_on && !service->stopping) {
        int err =
            service->started ? 0 : thread_start(&service->thread, "ibwatch-readers", run, service);

        if (err)
            log_error("collector %s: cannot start its thread: %s", service->setting.group->name,
                      strerror(-err));
        service->started = !err;
        service->is_woken = true;
        pthread_cond_signal(&service->changed);
    }
    pthread_mutex_unlock(&service->lock);
}

struct roster *reader_service_roster(struct reader_service *service)
{
    return &service->roster;
}

bool reader_service_stop(struct reader_service *service)
{
    pthread_mutex_lock(&service->lock);
    service->stopping = true;
    pthread_cond_signal(&service->changed);
    pthread_mutex_unlock(&service->lock);
    return !service->started || thread_join_within(service->thread, STOP_TIMEOUT_MS);
}

void reader_service_free(struct reader_service *service)
{
    roster_fini(&service->roster);
    drop_next_orders(service);
    orders_fini(&service->orders);
    registry_slot_free(service->data_slot);
    registry_slot_free(service->status_slot);
    pthread_cond_destroy(&service->changed);
    pthread_mutex_destroy(&service->lock);
    free(service);
}
