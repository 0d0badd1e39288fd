#include "collectors/jobs/service.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/base/text.h"
#include "collectors/base/thread.h"
#include "collectors/jobs/series.h"
#include "collectors/schema/agent.h"

#define STOP_TIMEOUT_MS SECOND_MS

struct jobs_service {
    struct fabric_service *fabric;
    struct runner_observer observer;
    struct registry_slot *data_slot;
    struct registry_slot *status_slot;

    /* Only the polling thread uses these. */
    struct slurmrestd *slurmrestd;
    struct names present;
    uint64_t due_ms;
    uint32_t unmatched_hash; /* of the hosts that were last logged */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool may_run, has_thread, is_stopping;
    atomic_bool is_interrupted; /* by new settings or the stop, so the poll's result is void */
    struct slurmrestd *next;
    char *address; /* where `jobs` are from, and whether with names; empty while it is off */
    bool has_names;
    const struct jobs *jobs;
    uint64_t answer_wall_ms; /* when Slurm listed the jobs */
    uint64_t expiry_ms;
    bool is_stale; /* the last poll brought nothing */
    bool lacks_topology, has_new_sweep;
    bool has_polled; /* with these settings */
    int error;
    uint64_t runs;
    uint64_t duration_ns;
};

struct jobs_service *jobs_service_new(struct registry *registry, struct fabric_service *fabric,
                                      struct runner_observer observer)
{
    struct jobs_service *service = mem_alloc(1, sizeof(*service));

    service->fabric = fabric;
    service->observer = observer;
    service->data_slot = registry_slot_new(registry, SOURCE_JOBS);
    service->status_slot = registry_slot_new(registry, SOURCE_JOBS);
    service->address = mem_strdup("");
    pthread_mutex_init(&service->lock, NULL);
    thread_cond_init(&service->changed);
    return service;
}

/* The functions from here to jobs_service_configure() are called with the lock held. */

static void publish_status(struct jobs_service *service)
{
    struct snapshot *status = snapshot_new();

    if (*service->address) {
        struct row row = snapshot_add_row(status, &collector_schema, KEY(JOBS_NAME));

        row_set(row, COLLECTOR_AVAILABLE, 1);
        row_set(row, COLLECTOR_RUNS, service->runs);
        if (service->has_polled) {
            row_set(row, COLLECTOR_SUCCESS, !service->error);
            row_set(row, COLLECTOR_DURATION, service->duration_ns / 1000);
        }
    }
    snapshot_seal(status);
    registry_publish(service->status_slot, status);
}

static void withdraw(struct jobs_service *service)
{
    jobs_release(service->jobs);
    service->jobs = NULL;
    registry_publish(service->data_slot, NULL);
}

/* A cluster may have nodes without InfiniBand, so this is no warning. */
static void tell_of_unmatched(struct jobs_service *service, const char *hosts)
{
    if (*hosts && text_hash(hosts) != service->unmatched_hash)
        log_info("collector jobs: no adapter on the fabric is named after these hosts of Slurm: %s",
                 hosts);
    service->unmatched_hash = text_hash(hosts);
}

/* Takes over the list. The lock is let go while the tables are built. Returns false if the settings
 * have changed meanwhile. */
static bool show(struct jobs_service *service, const struct jobs *jobs, uint64_t wall_ms)
{
    struct buf unmatched = {0};

    service->has_new_sweep = false;
    pthread_mutex_unlock(&service->lock);

    const struct topology *topology = fabric_service_topology(service->fabric, NULL);
    bool lacks_topology = !topology;
    const struct snapshot *series =
        jobs_series(&(struct cluster){jobs, service->present, wall_ms}, topology, &unmatched);
    topology_release(topology);

    pthread_mutex_lock(&service->lock);
    bool is_void = service->is_interrupted;
    if (is_void) {
        snapshot_release(series);
        jobs_release(jobs);
    } else {
        jobs_release(service->jobs);
        service->jobs = jobs;
        service->answer_wall_ms = wall_ms;
        service->lacks_topology = lacks_topology;
        tell_of_unmatched(service, buf_str(&unmatched));
        registry_publish(service->data_slot, series);
    }
    buf_fini(&unmatched);
    return !is_void;
}

static void tell_of_poll(struct jobs_service *service, int err, const struct error *error)
{
    uint64_t now_ms = clock_now_ms();

    if (err == service->error && service->has_polled)
        return;
    if (!err)
        log_info("collector jobs: slurmrestd answers%s, in version v0.0.%u of its API",
                 service->error ? " again" : "", service->slurmrestd->version);
    else if (service->jobs && !service->jobs->lacks_items && now_ms < service->expiry_ms)
        log_warning("collector jobs: %s. The last answer is kept for another %s", error->text,
                    text_of_span(service->expiry_ms - now_ms).text);
    else
        log_warning("collector jobs: %s", error->text);
}

/* The lock is let go meanwhile. The nodes count even if the jobs fail, so that silences go on. */
static void poll_once(struct jobs_service *service)
{
    const struct jobs_config *config = &service->slurmrestd->config;
    struct answer answer = {config->keeps_names, .before = jobs_acquire(service->jobs)};
    uint64_t kept_until_ms = answer.before && !answer.before->lacks_items ? service->expiry_ms : 0;
    uint64_t wall_ms = service->answer_wall_ms;
    uint64_t started_ns = clock_now_ns();
    const struct jobs *jobs = NULL;
    struct error error;

    pthread_mutex_unlock(&service->lock);
    int err = slurmrestd_ask(service->slurmrestd, &answer, &service->is_interrupted, &error);
    if (err)
        answer_replace_jobs(&answer, clock_now_ms() < kept_until_ms ? answer.before : NULL);
    else
        wall_ms = clock_wall_ms();
    if (answer.has_all_nodes) {
        names_fini(&service->present);
        jobs = answer_conclude(&answer, &service->present);
    }
    jobs_release(answer.before);
    answer_fini(&answer);
    pthread_mutex_lock(&service->lock);

    if (jobs ? !show(service, jobs, wall_ms) : service->is_interrupted)
        return;
    if (jobs && (!err || jobs->lacks_items))
        service->expiry_ms = clock_now_ms() + config->keep_ms;
    if (!jobs && clock_now_ms() >= service->expiry_ms)
        withdraw(service);
    tell_of_poll(service, err, &error);
    service->is_stale = !jobs;
    service->has_polled = true;
    service->error = err;
    service->runs++;
    service->duration_ns = clock_now_ns() - started_ns;
    /* From the end, so that a controller that is slow gets its rest. */
    service->due_ms = clock_now_ms() + config->interval_ms;
    publish_status(service);
}

static void take_settings(struct jobs_service *service)
{
    if (!service->is_interrupted)
        return;
    slurmrestd_free(service->slurmrestd);
    service->slurmrestd = service->next;
    service->next = NULL;
    service->is_interrupted = false;
    service->due_ms = 0;
}

/* Does what is due, or waits for it. Returns whether it did anything. */
static bool take_turn(struct jobs_service *service)
{
    take_settings(service);

    uint64_t now_ms = clock_now_ms();
    uint64_t expiry_ms = service->jobs && service->is_stale ? service->expiry_ms : UINT64_MAX;
    if (!service->slurmrestd) {
        pthread_cond_wait(&service->changed, &service->lock);
        return false;
    }
    if (now_ms >= expiry_ms) {
        withdraw(service);
    } else if (now_ms >= service->due_ms) {
        poll_once(service);
    } else if (service->jobs && service->lacks_topology && service->has_new_sweep) {
        show(service, jobs_acquire(service->jobs), service->answer_wall_ms);
    } else {
        thread_cond_wait_until(&service->changed, &service->lock,
                               MIN(service->due_ms, expiry_ms) * NS_PER_MS);
        return false;
    }
    return true;
}

static void *run(void *argument)
{
    struct jobs_service *service = argument;

    pthread_mutex_lock(&service->lock);
    while (!service->is_stopping) {
        if (!take_turn(service))
            continue;
        pthread_mutex_unlock(&service->lock);
        service->observer.on_reading(service->observer.context);
        pthread_mutex_lock(&service->lock);
    }
    pthread_mutex_unlock(&service->lock);
    return NULL;
}

static void wake_thread(struct jobs_service *service)
{
    pthread_cond_signal(&service->changed);
    if (service->has_thread || !service->may_run || !*service->address)
        return;
    service->error = thread_start(&service->thread, "ibwatch-jobs", run, service);
    service->has_thread = !service->error;
    if (service->has_thread)
        return;
    log_warning("collector jobs: cannot start a thread: %s", strerror(-service->error));
    service->has_polled = true;
    publish_status(service);
}

void jobs_service_configure(struct jobs_service *service, struct slurmrestd *slurmrestd)
{
    const char *address = slurmrestd ? slurmrestd->config.address : "";
    bool has_names = slurmrestd && slurmrestd->config.keeps_names;

    pthread_mutex_lock(&service->lock);
    if (strcmp(address, service->address) != 0 || (service->has_names && !has_names)) {
        withdraw(service);
        service->has_polled = false;
        service->error = 0;
    }
    free(service->address);
    service->address = mem_strdup(address);
    service->has_names = has_names;
    publish_status(service);
    slurmrestd_free(service->next);
    service->next = slurmrestd;
    service->is_interrupted = true;
    wake_thread(service);
    pthread_mutex_unlock(&service->lock);
}

void jobs_service_start(struct jobs_service *service)
{
    pthread_mutex_lock(&service->lock);
    service->may_run = true;
    wake_thread(service);
    pthread_mutex_unlock(&service->lock);
}

void jobs_service_poll(struct jobs_service *service)
{
    pthread_mutex_lock(&service->lock);
    take_settings(service);
    if (service->slurmrestd)
        poll_once(service);
    pthread_mutex_unlock(&service->lock);
}

void jobs_service_note_sweep(struct jobs_service *service)
{
    pthread_mutex_lock(&service->lock);
    service->has_new_sweep = true;
    pthread_cond_signal(&service->changed);
    pthread_mutex_unlock(&service->lock);
}

const struct jobs *jobs_service_jobs(struct jobs_service *service)
{
    pthread_mutex_lock(&service->lock);
    const struct jobs *jobs = jobs_acquire(service->jobs);
    pthread_mutex_unlock(&service->lock);
    return jobs;
}

bool jobs_service_is_on(struct jobs_service *service)
{
    pthread_mutex_lock(&service->lock);
    bool is_on = *service->address;
    pthread_mutex_unlock(&service->lock);
    return is_on;
}

bool jobs_service_stop(struct jobs_service *service)
{
    pthread_mutex_lock(&service->lock);
    service->is_stopping = true;
    service->is_interrupted = true;
    pthread_cond_signal(&service->changed);
    pthread_mutex_unlock(&service->lock);
    return !service->has_thread || thread_join_within(service->thread, STOP_TIMEOUT_MS);
}

void jobs_service_free(struct jobs_service *service)
{
    slurmrestd_free(service->slurmrestd);
    slurmrestd_free(service->next);
    jobs_release(service->jobs);
    names_fini(&service->present);
    free(service->address);
    registry_slot_free(service->data_slot);
    registry_slot_free(service->status_slot);
    pthread_cond_destroy(&service->changed);
    pthread_mutex_destroy(&service->lock);
    free(service);
}
