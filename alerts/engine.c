#include "alerts/engine.h"

#include "alerts/history.h"
#include "alerts/operations/cover.h"
#include "alerts/tracked.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/schema/port.h"

void alert_input_release(struct alert_input input)
{
    snapshot_release(input.snapshot);
    topology_release(input.topology);
    jobs_release(input.jobs);
}

struct alert_engine *alert_engine_new(void)
{
    struct alert_engine *engine = mem_alloc(1, sizeof(*engine));

    engine->history = history_new();
    engine->cover = cover_new();
    for (size_t i = 0; i < RULE_COUNT; i++)
        TAILQ_INIT(&engine->rules[i].entries);
    return engine;
}

void alert_engine_set_witness(struct alert_engine *engine, struct engine_witness witness)
{
    engine->witness = witness;
}

void alert_engine_free(struct alert_engine *engine)
{
    for (struct alerts_of_rule *alerts = engine->rules; alerts < engine->rules + RULE_COUNT;
         alerts++) {
        for (struct tracked *entry = TAILQ_FIRST(&alerts->entries), *next; entry; entry = next) {
            next = TAILQ_NEXT(entry, link);
            tracked_remove(alerts, entry);
        }
    }
    history_free(engine->history);
    cover_free(engine->cover);
    snapshot_release(engine->marks);
    job_memory_fini(&engine->jobs);
    buf_fini(&engine->scratch);
    free(engine);
}

void alert_engine_restore(struct alert_engine *engine, const struct alert *alert)
{
    struct alerts_of_rule *alerts = &engine->rules[alert->rule - all_rules];

    if (tracked_find(alerts, alert))
        return;

    struct tracked *entry = tracked_add(alerts, alert);
    json_incref(entry->alert.labels);
    entry->alert.fingerprint = labels_fingerprint(alert->labels);
    for (enum alert_text text = 0; text < ALERT_TEXTS; text++) {
        struct buf printable = {0};

        /* An alert's words are taken to be printable, and a state file may have been edited. */
        text_put_printable(&printable, alert->texts[text] ? alert->texts[text] : "");
        entry->alert.texts[text] = buf_str(&printable);
    }
    job_list_read(&entry->jobs.displaced, entry->alert.texts[TEXT_JOBS]);
    entry->jobs.has_failed = true; /* if it has, then before the start */
    entry->restored = true;
}

static char *identity_of(const struct step *step, const struct subject *subject,
                         const struct place *at)
{
    struct buf *out = &step->engine->scratch;

    out->length = 0;
    /* A cable whose place another has taken keeps its old name, so that its alert goes on. */
    if (step->rule->follows_displaced && port_at(at)->is_displaced) {
        const struct topology_port *leading = port_leading(port_at(at));

        buf_put_str(out, port_text(leading->node->info.guid, leading->number).text);
    } else {
        place_identity(at, subject, out);
    }
    return buf_str(out);
}

/* The fabric collector sees both ends of a host's cable, so its alert is the better one. */
static enum truth after_deferring(const struct step *step, const struct condition *condition,
                                  const struct place *at, enum truth truth)
{
    struct place end;

    if (!condition->deferral || truth == IS_FALSE)
        return truth;
    if (step->input->awaited[SCOPE_FABRIC])
        return IS_UNKNOWN;
    if (!place_in_fabric(at, &end))
        return truth;
    if (condition->deferral == DEFERS_IF_TRUE)
        return condition->judge(&end) == IS_TRUE ? IS_FALSE : truth;
    return has_value(&end, condition->evidence) ? IS_FALSE : truth;
}

/* A cable gets another name when a spare takes over one of its ends. */
static bool fired_before_a_spare(const struct step *step, const struct topology_port *port)
{
    const struct topology_port *ends[] = {port, port->peer};

    for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
        struct port_text old_name = port_text(ends[i]->node->replaced_guid, ends[i]->number);
        const struct tracked *old = tracked_find(
            step->alerts, &(struct alert){.subject = &cable_subject, .identity = old_name.text});

        if (old && old->alert.state == ALERT_FIRING)
            return true;
    }
    return false;
}

/* Of an alert's rows and conditions, the first condition that is true wins, at its worst row. */
static void record(struct step *step, const struct condition *condition, const struct place *at,
                   enum truth truth)
{
    struct alert like = {.rule = step->rule,
                         .subject = condition->subject,
                         .identity = identity_of(step, condition->subject, at)};
    struct tracked *entry = tracked_find(step->alerts, &like);

    if (!entry && truth != IS_TRUE)
        return;
    truth = after_deferring(step, condition, at, truth);
    if (!entry && truth != IS_TRUE)
        return;
    /* Doubt about one reason does not keep an alert that has another. */
    if (truth == IS_UNKNOWN && entry->alert.labels &&
        strcmp(alert_label(&entry->alert, "reason"), condition->reason ? condition->reason : "") !=
            0)
        truth = IS_FALSE;
    if (!entry) {
        like.active_wall_ms = step->input->wall_ms;
        entry = tracked_add(step->alerts, &like);
        entry->since_ms = step->input->now_ms;
        entry->first_evidence =
            step_may_be_torn(step, condition->subject) ? step_evidence(step, at->table) : 0;
        /* As one that has become another, it fires without a hold. */
        if (condition->subject == &cable_subject && fired_before_a_spare(step, port_at(at)))
            entry->alert.state = ALERT_RESOLVED;
    }
    if (truth > entry->truth ||
        (truth == IS_TRUE && condition == entry->condition && at->value > entry->place.value)) {
        entry->condition = condition;
        entry->place = *at;
    }
    entry->truth = MAX(entry->truth, truth);
    entry->judged = true;
}

static void judge_rows(struct step *step, const struct condition *condition)
{
    const struct subject *subject = condition->subject;
    struct place at = {&step->view, snapshot_table(step->view.snapshot, subject->schema), 0, 0};
    /* Where no row can be missing, whatever is not recorded is false. */
    enum truth least = step_may_miss_rows(step, subject) ? IS_FALSE : IS_COVERED;

    if (TAILQ_EMPTY(&step->alerts->entries))
        least = IS_TRUE;
    for (size_t rows = table_row_count(at.table); at.row < rows; at.row++) {
        bool is_secondary = subject->scope == SCOPE_HOST && place_is_secondary(&at);
        enum truth truth = is_secondary ? IS_FALSE : condition->judge(&at);

        if (truth >= least)
            record(step, condition, &at, truth);
    }
}

static void judge_rule(struct step *step)
{
    bool disabled = policy_of(step->view.policy, step->rule)->disabled;

    for (const struct condition *condition = step->rule->conditions; !disabled && condition->judge;
         condition++)
        if (!step->input->awaited[condition->subject->scope])
            judge_rows(step, condition);
}

static void for_each_rule(struct step *step, void (*pass)(struct step *step))
{
    for (size_t i = 0; i < RULE_COUNT; i++) {
        step->rule = &all_rules[i];
        step->alerts = &step->engine->rules[i];
        pass(step);
    }
}

static void publish_marks(struct step *step)
{
    struct snapshot *marks = snapshot_new();

    cover_describe(step->engine->cover, &step->view, marks);
    history_describe(&step->view, marks);
    snapshot_seal(marks);
    snapshot_release(step->engine->marks);
    step->engine->marks = marks;
}

void alert_engine_step(struct alert_engine *engine, const struct alert_policy *policy,
                       const struct alert_input *input, struct alert_visitor listener)
{
    struct step step = {.engine = engine,
                        .input = input,
                        .listener = listener,
                        .view = {input->snapshot, input->topology, policy, engine->history,
                                 input->now_ms, input->wall_ms, input->jobs}};

    for (enum scope scope = SCOPE_HOST; scope < SCOPE_FLEET; scope++)
        if (!input->awaited[scope])
            history_update(engine->history, &step.view, scope);
    cover_follow(engine->cover, &step.view, input->operations);
    cover_excuse(engine->cover, &step.view);
    if (engine->witness.look) {
        engine->witness.look(engine->witness.context, &step.view, input);
        /* It may have restored the windows of an earlier run. */
        cover_excuse(engine->cover, &step.view);
    }
    for_each_rule(&step, judge_rule);
    job_memory_follow(&engine->jobs, &step.view);
    for_each_rule(&step, settle_muting);
    for_each_rule(&step, settle_rule);
    job_notes_update(&step);
    engine->has_seen_fabric = !input->awaited[SCOPE_FABRIC];
    publish_marks(&step);
}

const struct snapshot *alert_engine_marks(const struct alert_engine *engine)
{
    return engine->marks;
}

void alert_engine_visit(const struct alert_engine *engine, struct alert_visitor visitor)
{
    const struct tracked *entry;

    for (enum severity severity = SEVERITY_CRITICAL; severity; severity--)
        for (size_t i = 0; i < RULE_COUNT; i++)
            TAILQ_FOREACH(entry, &engine->rules[i].entries, link)
                if (alert_severity(&entry->alert) == severity)
                    visitor.visit(visitor.context, &entry->alert);
}

/* The list goes to another thread, so it shares nothing with the engine. */
static void append_json(void *list, const struct alert *alert)
{
    if (alert->is_ignored)
        return;

    json_t *item = alert_json(alert);
    json_object_set_new(item, "labels", json_deep_copy(alert->labels));
    json_array_append_new(list, item);
}

json_t *alert_engine_json(const struct alert_engine *engine)
{
    json_t *list = json_array();

    alert_engine_visit(engine, (struct alert_visitor){append_json, list});
    return json_pack("{so}", "alerts", list);
}
