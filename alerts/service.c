#include "alerts/service.h"

#include "alerts/journal/chronicle.h"
#include "alerts/keeper.h"
#include "alerts/operations/absence_file.h"
#include "alerts/operations/operations.h"
#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"
#include "collectors/schema/agent.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    LONGEST_SLEEP_MS = 60000, /* a collector that is stuck wakes nobody */
    LONGEST_CATCH_UP_MS = 2000,
    LAST_REPLY_MS = 3000,
    STOP_TIMEOUT_MS = LAST_REPLY_MS + 2000,
};

struct alert_plan {
    struct alert_policy *policy;
    struct delivery_plan *delivery;
    struct state_folder state;
    struct journal_config journal; /* borrows the folder */
};

struct alert_service {
    struct alert_source source;
    struct journal *journal;
    pthread_t thread;
    int wake_fd;
    atomic_bool stopping;
    atomic_bool has_new_data;
    atomic_uint_fast64_t wakes;
    _Atomic(struct alert_plan *) next_plan;

    /* The thread's. */
    struct alert_policy *policy;
    struct alert_engine *engine;
    struct courier *courier;
    struct keeper keeper;
    struct state_folder folder;
    struct operations *operations;
    struct absence_file absence_file;
    uint64_t silence_end_ms; /* the next, as of the last evaluation */
    struct chronicle *chronicle;
    uint64_t journal_generation;
    const struct table *listing; /* of alert_schema, or NULL */
    uint64_t evaluated_ms;
    uint64_t evaluations;
    uint64_t duration_ns;

    pthread_mutex_t engine_lock; /* for changing the engine, and for other threads to read it */
    pthread_cond_t caught_up;
    uint64_t wakes_served;
    json_t *silences;
    struct alert_listener listener;

    pthread_mutex_t figures_lock;
    const struct snapshot *figures;
};

int alert_plan_load(const struct alert_config *config, const struct state_folder *state,
                    uint64_t heartbeat_ms, struct alert_plan **plan, struct error *error)
{
    struct delivery_plan *delivery;
    int err = delivery_plan_load(&config->delivery, &delivery, error);

    if (err)
        return err;
    *plan = mem_alloc(1, sizeof(**plan));
    (*plan)->policy = policy_new(&config->policy);
    (*plan)->delivery = delivery;
    state_folder_copy(&(*plan)->state, state);
    (*plan)->journal = (struct journal_config){config->journal, (*plan)->state, heartbeat_ms};
    return 0;
}

void alert_plan_free(struct alert_plan *plan)
{
    if (!plan)
        return;
    policy_free(plan->policy);
    delivery_plan_free(plan->delivery);
    state_folder_fini(&plan->state);
    free(plan);
}

static void take_plan(struct alert_service *service, struct alert_plan *plan)
{
    if (!plan)
        return;
    policy_free(service->policy);
    service->policy = plan->policy;
    courier_replan(service->courier, plan->delivery);
    keeper_configure(&service->keeper, &plan->state);
    if (service->journal)
        journal_configure(service->journal, &plan->journal);
    state_folder_fini(&service->folder);
    service->folder = plan->state;
    free(plan);
}

static void on_change(void *context, const struct alert *alert)
{
    struct alert_service *service = context;
    bool is_firing = alert->state == ALERT_FIRING;

    log_write(is_firing && alert_severity(alert) > SEVERITY_INFO ? LEVEL_WARNING : LEVEL_INFO,
              "alert %s %s (%s): %s", alert_label(alert, "alertname"),
              is_firing ? "is firing" : "has resolved", alert_label(alert, "severity"),
              alert->texts[TEXT_SUMMARY]);
    courier_post(service->courier, alert);
    chronicle_note_alert(service->chronicle, alert, clock_wall_ms());
    if (service->listener.on_change.visit)
        service->listener.on_change.visit(service->listener.on_change.context, alert);
    alert_state_note(&service->keeper.state, alert);
}

static void restore_once(struct alert_service *service)
{
    if (keeper_has_restored(&service->keeper))
        return;
    pthread_mutex_lock(&service->engine_lock);
    keeper_restore(&service->keeper);
    pthread_mutex_unlock(&service->engine_lock);
}

static void count_alert(void *context, const struct alert *alert)
{
    uint64_t(*counts)[ALERT_COUNTS] = context;
    enum alert_count_column column = alert_is_shown_firing(alert) ? ALERTS_FIRING : ALERTS_PENDING;

    counts[alert_severity(alert)][alert->silence.id ? ALERTS_SILENCED : column] +=
        !alert->is_ignored;
}

static void describe_files(struct alert_service *service, struct snapshot *out)
{
    state_store_describe(service->keeper.store, out);
    journal_describe(service->journal, out);
    if (state_store_has_file(service->operations->store))
        state_store_describe(service->operations->store, out);
    if (service->absence_file.store)
        state_store_describe(service->absence_file.store, out);
}

static void publish_figures(struct alert_service *service)
{
    uint64_t counts[SEVERITY_CRITICAL + 1][ALERT_COUNTS] = {0};
    struct snapshot *figures = snapshot_new();
    struct row row = snapshot_add_row(figures, &evaluation_schema, NULL);

    row_set(row, EVALUATIONS, service->evaluations);
    row_set(row, EVALUATION_DURATION, service->duration_ns / 1000);
    alert_engine_visit(service->engine, (struct alert_visitor){count_alert, counts});
    for (enum severity severity = SEVERITY_INFO; severity <= SEVERITY_CRITICAL; severity++) {
        row = snapshot_add_row(figures, &alert_count_schema, KEY(severity_name(severity)));
        for (unsigned column = 0; column < ALERT_COUNTS; column++)
            row_set(row, column, counts[severity][column]);
    }
    courier_describe(service->courier, figures);
    describe_files(service, figures);
    if (service->listing)
        snapshot_add_table(figures, service->listing);
    snapshot_seal(figures);

    const struct snapshot *parts[] = {figures, alert_engine_marks(service->engine)};
    const struct snapshot *all = snapshot_merge(parts, parts[1] ? 2 : 1);
    snapshot_release(figures);
    pthread_mutex_lock(&service->figures_lock);
    const struct snapshot *replaced = service->figures;
    service->figures = all;
    pthread_mutex_unlock(&service->figures_lock);
    snapshot_release(replaced);
}

static void list_if_firing(void *table, const struct alert *alert)
{
    if (alert_is_shown_firing(alert))
        alert_describe(alert, table);
}

static void inform_listener(struct alert_service *service)
{
    struct table *listing = table_new(&alert_schema);

    alert_engine_visit(service->engine, (struct alert_visitor){list_if_firing, listing});
    table_seal(listing);
    table_release(service->listing);
    service->listing = listing;
    publish_figures(service);
    service->listener.on_published(service->listener.on_change.context);
}

/* The rules also judge the files of the alerts and of the journal. */
static struct alert_input look(struct alert_service *service)
{
    struct alert_input input = service->source.look(service->source.context);
    struct snapshot *own = snapshot_new();

    describe_files(service, own);
    snapshot_seal(own);

    const struct snapshot *parts[] = {input.snapshot, own};
    input.snapshot = snapshot_merge(parts, COUNT_OF(parts));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        snapshot_release(parts[i]);
    return input;
}

static void follow_journal(struct alert_service *service)
{
    uint64_t generation = journal_generation(service->journal);
    struct journal_past past;

    if (!chronicle_has_past(service->chronicle) && journal_take_past(service->journal, &past)) {
        chronicle_take_past(service->chronicle, &past);
        buf_fini(&past.checkpoints);
    }
    if (generation != service->journal_generation)
        chronicle_save_all(service->chronicle);
    service->journal_generation = generation;
}

static void write_journal(struct alert_service *service, uint64_t now_ms)
{
    struct journal_batch batch;

    chronicle_deliver(service->chronicle, now_ms, &batch);
    journal_post(service->journal, &batch);
}

static void apply_operations(struct alert_service *service, struct alert_input *input)
{
    struct journal_batch news = {0};

    if (view_runs(&(struct view){.snapshot = input->snapshot}, JOBS_NAME))
        absence_file_follow(&service->absence_file, &service->operations->absences,
                            &service->folder);
    operations_apply(service->operations, service->policy, input, &news);
    if (news.event_count)
        journal_post(service->journal, &news);
}

static void evaluate(struct alert_service *service)
{
    follow_journal(service);

    struct alert_input input = look(service);
    uint64_t started_ns = clock_now_ns();

    apply_operations(service, &input);
    pthread_mutex_lock(&service->engine_lock);
    alert_engine_step(service->engine, service->policy, &input,
                      (struct alert_visitor){on_change, service});
    service->duration_ns = clock_now_ns() - started_ns;
    json_decref(service->silences);
    service->silences = operations_silences_json(service->operations, input.wall_ms);
    service->silence_end_ms = operations_next_end_ms(service->operations, input.wall_ms);
    pthread_mutex_unlock(&service->engine_lock);
    alert_input_release(input);
    write_journal(service, input.now_ms);

    courier_catch_up(service->courier, service->engine);
    /* A slow disk holds up no reader of the list. */
    keeper_save(&service->keeper);
    absence_file_save(&service->absence_file, false);

    pthread_mutex_lock(&service->engine_lock);
    service->evaluations++;
    if (service->listener.on_published)
        inform_listener(service);
    pthread_mutex_unlock(&service->engine_lock);
    service->evaluated_ms = clock_now_ms();
}

/* Each request for the alerts waits for this look. */
static bool follow_operations(struct alert_service *service)
{
    struct state_folder folder = service->folder;

    folder.patience = PATIENCE_OF_SCRAPE;
    return operations_follow(service->operations, &folder);
}

static void evaluate_if_due(struct alert_service *service, uint64_t wakes)
{
    bool is_due = atomic_exchange(&service->has_new_data, false) ||
                  clock_wall_ms() >= service->silence_end_ms ||
                  clock_now_ms() - service->evaluated_ms >= LONGEST_SLEEP_MS;

    if (!is_due && wakes == service->wakes_served)
        return;
    if (follow_operations(service) || is_due)
        evaluate(service);
    pthread_mutex_lock(&service->engine_lock);
    service->wakes_served = wakes;
    pthread_cond_broadcast(&service->caught_up);
    pthread_mutex_unlock(&service->engine_lock);
}

static uint64_t sleep_ms(const struct alert_service *service)
{
    return MIN(LONGEST_SLEEP_MS,
               service->silence_end_ms - MIN(service->silence_end_ms, clock_wall_ms()));
}

static void take_turn(struct alert_service *service)
{
    struct courier *courier = service->courier;
    eventfd_t ignored;

    eventfd_read(service->wake_fd, &ignored);

    uint64_t wakes = service->wakes;
    take_plan(service, atomic_exchange(&service->next_plan, NULL));
    restore_once(service);
    courier_meet_newcomers(courier, service->engine);
    evaluate_if_due(service, wakes);
    courier_collect(courier);
    keeper_save(&service->keeper);
    courier_dispatch(courier, service->engine);
    publish_figures(service);
    if (!service->stopping)
        courier_wait(courier, service->wake_fd, sleep_ms(service));
}

static void *run(void *argument)
{
    struct alert_service *service = argument;
    struct courier *courier = service->courier;

    while (!service->stopping)
        take_turn(service);
    write_journal(service, UINT64_MAX);
    /* A request whose reply we do not see would be sent again after the restart. */
    for (uint64_t end_ms = clock_now_ms() + LAST_REPLY_MS;
         courier_awaits_receipt(courier) && clock_now_ms() < end_ms;) {
        courier_wait(courier, -1, LAST_REPLY_MS / 10);
        courier_collect(courier);
    }
    keeper_save_at_exit(&service->keeper);
    absence_file_save(&service->absence_file, true);
    return NULL;
}

static void wake(void *service)
{
    alert_service_wake(service);
}

int alert_service_start(struct alert_source source, struct alert_plan *plan,
                        struct alert_service **service)
{
    struct alert_service *made = mem_alloc(1, sizeof(*made));

    made->source = source;
    made->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int err = made->wake_fd < 0 ? -errno : 0;
    pthread_mutex_init(&made->engine_lock, NULL);
    pthread_mutex_init(&made->figures_lock, NULL);
    thread_cond_init(&made->caught_up);
    made->engine = alert_engine_new();
    made->courier = courier_new();
    keeper_init(&made->keeper, made->engine, made->courier);
    made->operations = operations_new();
    made->operations->absences.polls_again = true;
    made->silences = operations_silences_json(made->operations, 0);
    made->silence_end_ms = UINT64_MAX;
    made->chronicle = chronicle_new();
    alert_engine_set_witness(made->engine,
                             (struct engine_witness){chronicle_look, made->chronicle});

    struct journal *journal = NULL;
    if (!err)
        err = journal_start(&plan->journal, wake, made, &journal);
    take_plan(made, plan);
    made->journal = journal;
    if (!err) {
        restore_once(made);
        publish_figures(made);
        err = thread_start(&made->thread, "ibwatch-alerts", run, made);
    }
    if (err)
        alert_service_free(made);
    else
        *service = made;
    return err;
}

void alert_service_replan(struct alert_service *service, struct alert_plan *plan)
{
    alert_plan_free(atomic_exchange(&service->next_plan, plan));
    alert_service_wake(service);
}

void alert_service_listen(struct alert_service *service, struct alert_listener listener)
{
    pthread_mutex_lock(&service->engine_lock);
    service->listener = listener;
    pthread_mutex_unlock(&service->engine_lock);
}

static uint64_t nudge(struct alert_service *service)
{
    uint64_t wakes = ++service->wakes;

    eventfd_write(service->wake_fd, 1);
    return wakes;
}

void alert_service_wake(struct alert_service *service)
{
    service->has_new_data = true;
    nudge(service);
}

/* The thread also looks for a silence that a command has just made. */
static void lock_once_caught_up(struct alert_service *service)
{
    uint64_t deadline_ns = clock_now_ns() + LONGEST_CATCH_UP_MS * NS_PER_MS;
    uint64_t wakes = nudge(service);

    pthread_mutex_lock(&service->engine_lock);
    while (service->wakes_served < wakes && clock_now_ns() < deadline_ns)
        thread_cond_wait_until(&service->caught_up, &service->engine_lock, deadline_ns);
}

json_t *alert_service_json(struct alert_service *service)
{
    lock_once_caught_up(service);

    json_t *list = alert_engine_json(service->engine);
    pthread_mutex_unlock(&service->engine_lock);
    return list;
}

json_t *alert_service_silences(struct alert_service *service)
{
    lock_once_caught_up(service);

    json_t *list = json_deep_copy(service->silences);
    pthread_mutex_unlock(&service->engine_lock);
    return list;
}

const struct snapshot *alert_service_figures(struct alert_service *service)
{
    pthread_mutex_lock(&service->figures_lock);
    const struct snapshot *figures = snapshot_acquire(service->figures);
    pthread_mutex_unlock(&service->figures_lock);
    return figures;
}

bool alert_service_stop(struct alert_service *service)
{
    service->stopping = true;
    eventfd_write(service->wake_fd, 1);
    if (!thread_join_within(service->thread, STOP_TIMEOUT_MS))
        return false;
    journal_stop(service->journal);
    service->journal = NULL;
    return true;
}

struct journal *alert_service_journal(struct alert_service *service)
{
    return service->journal;
}

void alert_service_free(struct alert_service *service)
{
    if (!service)
        return;
    journal_stop(service->journal);
    chronicle_free(service->chronicle);
    alert_plan_free(service->next_plan);
    snapshot_release(service->figures);
    table_release(service->listing);
    keeper_fini(&service->keeper);
    state_folder_fini(&service->folder);
    absence_file_fini(&service->absence_file);
    operations_free(service->operations);
    json_decref(service->silences);
    courier_free(service->courier);
    alert_engine_free(service->engine);
    policy_free(service->policy);
    pthread_cond_destroy(&service->caught_up);
    pthread_mutex_destroy(&service->figures_lock);
    pthread_mutex_destroy(&service->engine_lock);
    if (service->wake_fd >= 0)
        close(service->wake_fd);
    free(service);
}
