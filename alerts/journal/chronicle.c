#include "alerts/journal/chronicle.h"

#include "alerts/journal/look.h"
#include "alerts/operations/operations.h"
#include "collectors/base/mem.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/phy.h"
#include "collectors/schema/port.h"
#include "collectors/schema/routes.h"

/* A cable's day has the worst of a few samples, as each sample rewrites the day of every cable. */
#define CABLE_SAMPLE_MS (6 * HOUR_MS)

/* A table that is looked at whenever it is new. */
struct followed {
    uint64_t serial;
    uint64_t looked_ms;
};

struct chronicle {
    bool has_past;
    uint64_t watched_ms[SCOPE_FLEET]; /* when each scope was last looked at, by the wall clock */
    uint64_t stopped_ms[SCOPE_FLEET]; /* the same, by an earlier run */
    struct blindness blindness;
    struct knowns knowns;
    struct episodes *episodes;
    struct notes notes;
    struct journal_batch batch;
    struct followed ends, ports, modules, reroutes;
    uint64_t cable_sample;    /* the number of the last, counted from 1970 */
    uint64_t jobs_generation; /* of the list that was last handed on, or 0 */
};

struct chronicle *chronicle_new(void)
{
    struct chronicle *chronicle = mem_alloc(1, sizeof(*chronicle));

    chronicle->episodes = episodes_new();
    return chronicle;
}

void chronicle_free(struct chronicle *chronicle)
{
    notes_deliver(&chronicle->notes, &chronicle->batch);
    batch_fini(&chronicle->batch);
    episodes_free(chronicle->episodes);
    knowns_fini(&chronicle->knowns);
    free(chronicle);
}

bool chronicle_has_past(const struct chronicle *chronicle)
{
    return chronicle->has_past;
}

void chronicle_take_past(struct chronicle *chronicle, const struct journal_past *past)
{
    knowns_restore(&chronicle->knowns, &past->checkpoints);
    for (enum scope scope = SCOPE_HOST; scope < SCOPE_FLEET; scope++) {
        const struct known *lapse = known_find(&chronicle->knowns, KNOWN_LAPSE, scope, 0);

        chronicle->stopped_ms[scope] = chronicle->watched_ms[scope] =
            lapse ? lapse->since_ms : past->alive_ms;
        if (lapse && scope == SCOPE_FABRIC)
            chronicle->blindness.off_since_ms = lapse->since_ms;
    }
    chronicle->has_past = true;
}

void chronicle_save_all(struct chronicle *chronicle)
{
    for (size_t i = 0; i < chronicle->knowns.count; i++)
        chronicle->knowns.items[i].is_unsaved = true;
    chronicle->jobs_generation = 0;
}

/* Returns the time since the table before, or 0 if there is no new table. */
static uint64_t follow(struct followed *followed, const struct table *table, uint64_t now_ms)
{
    if (!table || table_serial(table) == followed->serial)
        return 0;

    uint64_t elapsed_ms = MAX(now_ms - followed->looked_ms, 1);
    *followed = (struct followed){table_serial(table), now_ms};
    return elapsed_ms;
}

/* A run may end before it has looked, or have a collector off. The next run then has to know that
 * the checkpoints are older than the stop. */
static void record_lapse(struct chronicle *chronicle, enum scope scope)
{
    if (chronicle->watched_ms[scope])
        known_list(&chronicle->knowns, KNOWN_LAPSE, scope, 0)->since_ms =
            chronicle->watched_ms[scope];
}

static bool has_another_shard(struct look *look)
{
    const struct shard shard = look->view->topology->shard;
    struct known *known = known_list(look->knowns, KNOWN_SHARD, 0, 0);
    uint64_t before = known->other;

    known->other = (uint64_t)shard.index << 16 | shard.count;
    known->since_ms = known->since_ms ? known->since_ms : look->wall_ms;
    known->is_unsaved |= known->other != before;
    return before && known->other != before;
}

/* Returns the sorts of records of which it has listed all that there are. */
static uint64_t look_at_fabric(struct chronicle *chronicle, struct look *look)
{
    const struct view *view = look->view;
    const struct table *ends = snapshot_table(view->snapshot, &end_schema);
    uint64_t elapsed_ms = view->topology ? follow(&chronicle->ends, ends, view->now_ms) : 0;

    if (!elapsed_ms)
        return 0;
    look->stopped_ms = chronicle->stopped_ms[SCOPE_FABRIC];
    chronicle->watched_ms[SCOPE_FABRIC] = look->wall_ms;
    look->is_first = has_another_shard(look) || !look->knowns->has_any[KNOWN_NODE];
    look_at_nodes(look);
    look_at_links(look, ends, elapsed_ms);
    look_at_masters(look);
    if (!topology_is_complete(view->topology) ||
        view_is_failing(look->view, cable_subject.collector) ||
        view_lacks_baseline(look->view, &cable_subject))
        return 0;
    if (!look->is_first)
        look_for_forgotten_links(look);
    return BIT(KNOWN_END) | BIT(KNOWN_NODE);
}

static void look_at_phy(struct chronicle *chronicle, struct look *look)
{
    const struct snapshot *snapshot = look->view->snapshot;
    const struct table *modules = snapshot_table(snapshot, module_tables.of_fabric);
    struct place status;

    modules = modules ? modules : snapshot_table(snapshot, module_tables.of_host);
    if (!follow(&chronicle->modules, modules, look->view->now_ms))
        return;
    look->stopped_ms =
        chronicle->stopped_ms[table_schema(modules) == module_tables.of_fabric ? SCOPE_FABRIC
                                                                               : SCOPE_HOST];
    look_at_firmware(look, snapshot_table(snapshot, hardware_tables.of_fabric));
    look_at_modules(look, modules);
    /* A ratio takes two rounds. */
    if (chronicle->cable_sample == look->wall_ms / CABLE_SAMPLE_MS ||
        !view_find(look->view, &collector_schema, KEY(PHY_NAME), 1, &status) ||
        value_at(&status, COLLECTOR_RUNS) < 2)
        return;
    chronicle->cable_sample = look->wall_ms / CABLE_SAMPLE_MS;
    look_at_cable_day(look, modules);
}

static void look_at_routes(struct chronicle *chronicle, struct look *look)
{
    const struct table *switches = snapshot_table(look->view->snapshot, &reroute_schema);

    if (follow(&chronicle->reroutes, switches, look->view->now_ms))
        look_at_reroutes(look, switches);
}

static void look_at_own_ports(struct chronicle *chronicle, struct look *look)
{
    const struct table *ports = snapshot_table(look->view->snapshot, &port_schema);
    uint64_t elapsed_ms = follow(&chronicle->ports, ports, look->view->now_ms);

    look->stopped_ms = chronicle->stopped_ms[SCOPE_HOST];
    look_for_missing_devices(look);
    if (!elapsed_ms)
        return;
    chronicle->watched_ms[SCOPE_HOST] = look->wall_ms;
    look->is_first = !look->knowns->has_any[KNOWN_PORT];
    look_at_host(look);
    look_at_links(look, ports, elapsed_ms);
}

static void tell_of_operation(struct look *look, const struct operation *operation)
{
    struct event event = {.kind = operation->kind,
                          .time_ms = operation->time_ms,
                          .summary = mem_strdup(operation->summary)};

    if (operation->kind == EVENT_SILENCED && operation->targets.count) {
        json_t *details = json_pack("{sI ss so}", "silence", (json_int_t)operation->id, "reason",
                                    operation->reason, "until", json_of_time(operation->end_ms));

        event.details = json_dumps(details, JSON_COMPACT);
        json_decref(details);
    }
    operation_put_places(operation, &event);
    notes_add(look->notes, event, NULL);
}

/* The IDs start again if the file is removed, and the times if the clock is set back. */
static void look_at_operations(struct look *look, const struct operations *operations)
{
    if (!operations || !operations->count)
        return;

    struct known *told = known_list(look->knowns, KNOWN_OPERATION, 0, 0);
    size_t next = operations->count;
    while (next > 0 && (operations->items[next - 1].id > told->other ||
                        operations->items[next - 1].time_ms > told->since_ms))
        next--;
    for (; next < operations->count; next++) {
        tell_of_operation(look, &operations->items[next]);
        told->other = operations->items[next].id;
        told->since_ms = operations->items[next].time_ms;
        told->is_unsaved = true;
    }
}

static void look_at_jobs(struct chronicle *chronicle, const struct alert_input *input)
{
    if (!input->jobs || input->jobs->lacks_items ||
        input->jobs->generation == chronicle->jobs_generation)
        return;
    chronicle->jobs_generation = input->jobs->generation;
    jobs_release(chronicle->batch.jobs);
    chronicle->batch.jobs = jobs_acquire(input->jobs);
    chronicle->batch.jobs_wall_ms = input->wall_ms;
}

void chronicle_look(void *context, struct view *view, const struct alert_input *input)
{
    struct chronicle *chronicle = context;
    struct look look = {view,
                        input->wall_ms,
                        .knowns = &chronicle->knowns,
                        chronicle->episodes,
                        &chronicle->notes,
                        &chronicle->batch};
    uint64_t complete_sorts = BIT(KNOWN_LAPSE);

    if (!chronicle->has_past)
        return;
    look_at_operations(&look, input->operations);
    look_at_jobs(chronicle, input);
    /* The first sweep says which of the host's ports are told of as part of the fabric. */
    if (!input->awaited[SCOPE_FABRIC]) {
        complete_sorts |= look_at_fabric(chronicle, &look);
        if (!input->awaited[SCOPE_HOST])
            look_at_own_ports(chronicle, &look);
        look_at_phy(chronicle, &look);
        look_at_routes(chronicle, &look);
        look_for_blindness(&look, &chronicle->blindness, chronicle->watched_ms[SCOPE_FABRIC]);
    }
    if (!view->topology && chronicle->knowns.has_any[KNOWN_END])
        record_lapse(chronicle, SCOPE_FABRIC);
    if ((!chronicle->ports.serial || !snapshot_table(view->snapshot, &port_schema)) &&
        chronicle->knowns.has_any[KNOWN_PORT])
        record_lapse(chronicle, SCOPE_HOST);
    knowns_end_look(&chronicle->knowns, complete_sorts, &chronicle->batch);
    free(look.switch_notes);
}

static const char *label_of_alert(const void *alert, const char *name)
{
    return alert_label(alert, name);
}

void chronicle_note_alert(struct chronicle *chronicle, const struct alert *alert, uint64_t wall_ms)
{
    bool is_firing = alert->state == ALERT_FIRING;
    const char *severity = alert_label(alert, "severity");
    const char *verb = is_firing ? "fired" : "resolved";
    char *crowd = mem_format("%s alerts (%s) %s", alert->rule->name, severity, verb);
    json_t *details =
        json_pack("{ss ss}", "alert", alert_label(alert, "alertname"), "severity", severity);

    for (enum alert_text text = TEXT_CABLE; is_firing && text < ALERT_TEXTS; text++)
        if (*alert->texts[text])
            json_object_set_new(details, alert_text_names[text], alert_stored_text(alert, text));
    look_tell(&(struct look){.wall_ms = wall_ms, .notes = &chronicle->notes},
              (struct tale){is_firing ? EVENT_ALERT_FIRING : EVENT_ALERT_RESOLVED,
                            place_of_labels(label_of_alert, alert), crowd, details, false},
              "%s (%s) %s: %s", alert->rule->name, severity, verb, alert->texts[TEXT_SUMMARY]);
    free(crowd);
}

void chronicle_deliver(struct chronicle *chronicle, uint64_t now_ms, struct journal_batch *batch)
{
    episodes_end(chronicle->episodes, now_ms, &chronicle->batch);
    notes_deliver(&chronicle->notes, &chronicle->batch);
    *batch = chronicle->batch;
    chronicle->batch = (struct journal_batch){0};
}
