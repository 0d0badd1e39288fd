#include "alerts/engine.h"

#include "alerts/cables.h"
#include "alerts/history.h"
#include "alerts/operations/cover.h"
#include "alerts/template.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/schema/port.h"

#include <search.h>
#include <sys/queue.h>

struct tracked {
    struct alert alert;
    TAILQ_ENTRY(tracked) link;
    uint64_t since_ms;
    uint64_t first_table; /* the serial of the sweep that showed it, if that needs confirming */
    const struct condition *labelled_by;
    uint64_t labelled_under; /* the serial of a policy */
    bool restored;           /* it fired before the start */
    uint64_t silence_ended_wall_ms;

    /* What the current step has found. */
    bool judged;
    enum truth truth;
    const struct condition *condition;
    struct place place;
};

struct alerts_of_rule {
    TAILQ_HEAD(, tracked) entries;
    void *by_identity;
};

struct alert_engine {
    struct history *history;
    struct cover *cover;
    const struct snapshot *marks;
    struct alerts_of_rule rules[RULE_COUNT];
    struct buf scratch;
    bool has_seen_fabric;
    struct engine_witness witness;
};

struct step {
    struct alert_engine *engine;
    const struct alert_input *input;
    struct alert_visitor listener;
    struct view view;
    const struct rule *rule;
    struct alerts_of_rule *alerts;
};

void alert_input_release(struct alert_input input)
{
    snapshot_release(input.snapshot);
    topology_release(input.topology);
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

static int compare_alerts(const void *left, const void *right)
{
    const struct alert *one = left;
    const struct alert *other = right;

    return one->subject == other->subject ? strcmp(one->identity, other->identity)
                                          : strcmp(one->subject->name, other->subject->name);
}

static struct tracked *find_entry(const struct alerts_of_rule *alerts, const struct alert *like)
{
    struct tracked **found = tfind(like, &alerts->by_identity, compare_alerts);

    return found ? *found : NULL;
}

static struct tracked *add_entry(struct alerts_of_rule *alerts, const struct alert *like)
{
    struct tracked *entry = mem_alloc(1, sizeof(*entry));

    entry->alert = *like;
    entry->alert.identity = mem_strdup(like->identity);
    if (!tsearch(entry, &alerts->by_identity, compare_alerts))
        abort(); /* out of memory */
    TAILQ_INSERT_TAIL(&alerts->entries, entry, link);
    return entry;
}

static void remove_entry(struct alerts_of_rule *alerts, struct tracked *entry)
{
    tdelete(entry, &alerts->by_identity, compare_alerts);
    TAILQ_REMOVE(&alerts->entries, entry, link);
    json_decref(entry->alert.labels);
    for (enum alert_text text = 0; text < ALERT_TEXTS; text++)
        free(entry->alert.texts[text]);
    free(entry->alert.identity);
    free(entry->alert.silence.reason);
    free(entry);
}

void alert_engine_free(struct alert_engine *engine)
{
    for (struct alerts_of_rule *alerts = engine->rules; alerts < engine->rules + RULE_COUNT;
         alerts++) {
        for (struct tracked *entry = TAILQ_FIRST(&alerts->entries), *next; entry; entry = next) {
            next = TAILQ_NEXT(entry, link);
            remove_entry(alerts, entry);
        }
    }
    history_free(engine->history);
    cover_free(engine->cover);
    snapshot_release(engine->marks);
    buf_fini(&engine->scratch);
    free(engine);
}

void alert_engine_restore(struct alert_engine *engine, const struct alert *alert)
{
    struct alerts_of_rule *alerts = &engine->rules[alert->rule - all_rules];

    if (find_entry(alerts, alert))
        return;

    struct tracked *entry = add_entry(alerts, alert);
    json_incref(entry->alert.labels);
    entry->alert.fingerprint = labels_fingerprint(alert->labels);
    for (enum alert_text text = 0; text < ALERT_TEXTS; text++) {
        struct buf printable = {0};

        /* An alert's words are taken to be printable, and a state file may have been edited. */
        text_put_printable(&printable, alert->texts[text] ? alert->texts[text] : "");
        entry->alert.texts[text] = buf_str(&printable);
    }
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

/* A sweep takes time, and a cable that is pulled during one looks like a silent node. So a change
 * of state has to show in two, however short the hold. */
static bool may_be_torn(const struct step *step, const struct subject *subject)
{
    return subject->scope == SCOPE_FABRIC && !step->rule->memory && step->engine->has_seen_fabric &&
           !step->input->is_last;
}

/* A cable gets another name when a spare takes over one of its ends. */
static bool fired_before_a_spare(const struct step *step, const struct topology_port *port)
{
    const struct topology_port *ends[] = {port, port->peer};

    for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++) {
        struct port_text old_name = port_text(ends[i]->node->replaced_guid, ends[i]->number);
        const struct tracked *old = find_entry(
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
    struct tracked *entry = find_entry(step->alerts, &like);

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
        entry = add_entry(step->alerts, &like);
        entry->since_ms = step->input->now_ms;
        entry->first_table = may_be_torn(step, condition->subject) ? table_serial(at->table) : 0;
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

static bool rows_may_be_missing(struct step *step, const struct subject *subject)
{
    return step->input->awaited[subject->scope] ||
           (subject->awaits_sweep && step->input->awaited[SCOPE_FABRIC]) ||
           view_is_failing(&step->view, subject->collector) ||
           view_awaits(&step->view, subject->collector) ||
           view_lacks_baseline(&step->view, subject);
}

static void judge_rows(struct step *step, const struct condition *condition)
{
    const struct subject *subject = condition->subject;
    struct place at = {&step->view, snapshot_table(step->view.snapshot, subject->schema), 0, 0};
    /* Where no row can be missing, whatever is not recorded is false. */
    enum truth least = rows_may_be_missing(step, subject) ? IS_FALSE : IS_COVERED;

    if (TAILQ_EMPTY(&step->alerts->entries))
        least = IS_TRUE;
    for (size_t rows = table_row_count(at.table); at.row < rows; at.row++) {
        enum truth truth = place_is_secondary(&at) ? IS_FALSE : condition->judge(&at);

        if (truth >= least)
            record(step, condition, &at, truth);
    }
}

static void set_label(json_t *labels, const char *name, const char *value)
{
    if (value && *value)
        json_object_set_new(labels, name, json_of_printable(value));
}

static json_t *labels_of(const struct step *step, const struct tracked *entry)
{
    const struct alert_policy *policy = step->view.policy;
    const struct condition *condition = entry->condition;
    const struct subject *subject = condition->subject;
    struct place at = place_leading(&entry->place);
    json_t *labels =
        json_pack("{ss+ ss ss}", "alertname", RULE_PREFIX, step->rule->name, "severity",
                  severity_name(policy_severity(policy, step->rule, condition)), "scope",
                  scope_name(subject->scope));

    set_label(labels, "reason", condition->reason);
    /* Without it, two agents that watch one fabric raise the same alerts. */
    if (subject->scope == SCOPE_HOST)
        set_label(labels, "instance", policy->instance);
    for (unsigned i = 0; i < subject->schema->label_count; i++)
        if ((subject->identity | subject->details) & BIT(i))
            set_label(labels, subject->schema->labels[i].name, label_at(&at, i));
    if (condition->names_switch)
        set_label(labels, "switch_guid", label_at(&at, condition->switch_label));
    json_object_update_missing(labels, policy->labels);
    return labels;
}

static void announce(const struct step *step, struct tracked *entry, enum alert_state state)
{
    entry->alert.state = state;
    entry->alert.is_withheld = false;
    if (state == ALERT_FIRING) {
        entry->alert.fired_wall_ms = step->input->wall_ms;
        entry->alert.fingerprint = labels_fingerprint(entry->alert.labels);
    }
    if (step->listener.visit)
        step->listener.visit(step->listener.context, &entry->alert);
}

/* A node that is renamed, or a far end that becomes known, leaves it the same alert. */
static json_t *without_names(json_t *labels, const struct table_schema *schema)
{
    json_t *rest = json_copy(labels);

    for (unsigned i = 0; i < schema->label_count; i++)
        json_object_del(rest, schema->labels[i].name);
    json_object_del(rest, "switch_guid");
    return rest;
}

/* With another severity, reason or site label it is another alert to a receiver. So it is on a
 * cable that leads to another node than its labels say. */
static bool has_become_another(const struct step *step, const struct tracked *entry)
{
    if (entry->alert.subject == &cable_subject &&
        cable_is_another(&entry->alert, port_at(&entry->place)))
        return true;
    if (entry->labelled_by == entry->condition &&
        entry->labelled_under == step->view.policy->serial)
        return false;

    json_t *labels = labels_of(step, entry);
    json_t *now = without_names(labels, entry->alert.subject->schema);
    json_t *before = without_names(entry->alert.labels, entry->alert.subject->schema);
    bool differs = !json_equal(now, before);
    json_decref(labels);
    json_decref(now);
    json_decref(before);
    return differs;
}

/* Returns whether the alert is due to fire. */
static bool confirm(struct step *step, struct tracked *entry)
{
    struct alert *alert = &entry->alert;
    /* Its successor would be held back, and receivers would take the fault for mended. */
    bool keeps_labels = alert->state == ALERT_FIRING && (alert->silence.id || alert->is_ignored);

    if (alert->state == ALERT_FIRING && !keeps_labels && has_become_another(step, entry))
        announce(step, entry, ALERT_RESOLVED);
    if (alert->state != ALERT_FIRING) {
        json_decref(alert->labels);
        alert->labels = labels_of(step, entry);
    }
    entry->labelled_by = keeps_labels ? NULL : entry->condition;
    entry->labelled_under = step->view.policy->serial;
    alert_reword(alert, entry->condition, &entry->place);
    return alert->state == ALERT_RESOLVED ||
           (alert->state == ALERT_PENDING &&
            table_serial(entry->place.table) != entry->first_table &&
            step->input->now_ms - entry->since_ms >=
                policy_of(step->view.policy, step->rule)->hold_ms);
}

/* Another cable is in the port that it is named after. Only the baseline knows of the old one. */
static bool has_lost_its_port(const struct step *step, const struct alert *alert)
{
    return alert->subject == &cable_subject &&
           cable_is_another(alert, cable_named_port(&step->view, alert->identity));
}

/* Errors during a stop cannot be dated, and those during a silence no longer count. Neither shows
 * that a fault has ended, so its alert waits for a whole window, or for a repair. */
static bool lacks_its_counts(struct step *step, struct tracked *entry)
{
    const struct alert_input *input = step->input;
    uint64_t window_ms = step->view.policy->limits[step->rule->memory];

    if (entry->restored && !entry->since_ms)
        entry->since_ms = input->now_ms;
    return ((entry->restored && input->now_ms - entry->since_ms < window_ms) ||
            (entry->alert.state == ALERT_FIRING &&
             entry->alert.fired_wall_ms < entry->silence_ended_wall_ms &&
             input->wall_ms - entry->silence_ended_wall_ms < window_ms)) &&
           cable_repaired_ms(&step->view, &entry->alert) <= entry->alert.fired_wall_ms;
}

/* The baseline that an alert rested on may be gone after a restart. */
static bool lacks_its_grounds(struct step *step, struct tracked *entry)
{
    return lacks_its_counts(step, entry) ||
           (entry->restored && view_lacks_baseline(&step->view, entry->alert.subject) &&
            (step->rule->needs_baseline || has_lost_its_port(step, &entry->alert)));
}

static bool is_out_of_sight(struct step *step, const struct alert *alert)
{
    return rows_may_be_missing(step, alert->subject) ||
           (alert->subject == &cable_subject && cable_is_hidden(&step->view, alert->identity));
}

static enum truth with_doubt(struct step *step, struct tracked *entry)
{
    bool is_milder = entry->truth != IS_TRUE ||
                     policy_severity(step->view.policy, step->rule, entry->condition) <
                         alert_severity(&entry->alert);

    if (lacks_its_grounds(step, entry) && is_milder)
        return IS_UNKNOWN;
    if (!entry->judged)
        return is_out_of_sight(step, &entry->alert) ? IS_UNKNOWN : IS_FALSE;
    return entry->truth == IS_COVERED && entry->alert.state != ALERT_FIRING ? IS_FALSE
                                                                            : entry->truth;
}

static bool is_superseded(const struct step *step, const struct tracked *entry)
{
    const struct rule *rule = step->rule;

    for (size_t i = 0; i < COUNT_OF(rule->superseded_by) && rule->superseded_by[i]; i++) {
        const struct tracked *other = find_entry(
            &step->engine->rules[rule_find(rule->superseded_by[i]) - all_rules], &entry->alert);

        if (other && (other->alert.state == ALERT_FIRING ||
                      (other->alert.is_withheld && entry->alert.state != ALERT_FIRING)))
            return true;
    }
    return false;
}

/* Both go by the labels, which a new alert does not have until it is confirmed. */
static void look_up_muting(struct step *step, struct tracked *entry)
{
    struct alert *alert = &entry->alert;
    struct silencing silencing = cover_silencing(step->engine->cover, &step->view, alert);
    const struct operation *silence = silencing.in_force;

    free(alert->silence.reason);
    alert->silence =
        silence ? (struct alert_silence){silence->id, silence->end_ms, mem_strdup(silence->reason)}
                : (struct alert_silence){0};
    entry->silence_ended_wall_ms = silencing.last_end_ms;
    alert->is_ignored = policy_ignores(step->view.policy, step->rule, alert->labels);
}

/* The last sweep of a silence may be older than the end of the work, so the alert waits for
 * another. */
static void withhold(const struct step *step, struct tracked *entry)
{
    entry->alert.state = ALERT_PENDING;
    entry->alert.is_withheld = true;
    entry->alert.fingerprint = labels_fingerprint(entry->alert.labels);
    entry->first_table =
        may_be_torn(step, entry->alert.subject) ? table_serial(entry->place.table) : 0;
}

static void fill_label(const void *alert, const char *name, const char *argument, struct buf *out)
{
    (void)argument;
    buf_put_str(out, alert_label(alert, name));
}

/* Whether its link or its adapter is out, so that the fault cannot show. */
static bool is_behind_an_outage(struct alert_engine *engine, const struct alert *alert)
{
    static const struct {
        const char *rule;
        const struct subject *subject;
        const char *identity;
    } outages[] = {
        {"LinkDown", &cable_subject, "${cable}"},
        {"PortDown", &port_subject, "${device}/${port}"},
        {"AdapterMissing", &missing_device_subject, "${device}"},
    };

    for (size_t i = 0; i < COUNT_OF(outages); i++) {
        engine->scratch.length = 0;
        template_expand(outages[i].identity, fill_label, alert, &engine->scratch);

        const struct tracked *outage = find_entry(
            &engine->rules[rule_find(outages[i].rule) - all_rules],
            &(struct alert){.subject = outages[i].subject, .identity = buf_str(&engine->scratch)});
        if (outage && outage->truth == IS_TRUE)
            return true;
    }
    return false;
}

/* The alert of an outage usually takes over from others at its place. Where that alert is held
 * back, receivers would take their end for a repair. Counts outlast an outage by themselves. */
static void keep_if_muted(struct step *step, struct tracked *entry)
{
    const struct alert *alert = &entry->alert;

    look_up_muting(step, entry);
    if ((alert->silence.id || alert->is_ignored) && entry->truth == IS_FALSE &&
        !alert->rule->memory && is_behind_an_outage(step->engine, alert)) {
        entry->truth = IS_COVERED;
        entry->judged = true;
    }
}

static void settle(struct step *step, struct tracked *entry)
{
    struct alert *alert = &entry->alert;
    enum truth truth =
        policy_of(step->view.policy, step->rule)->disabled || is_superseded(step, entry)
            ? IS_FALSE
            : with_doubt(step, entry);
    bool is_due = truth == IS_TRUE && confirm(step, entry);
    if (alert->state != ALERT_FIRING && truth != IS_FALSE)
        look_up_muting(step, entry);
    entry->judged = false;
    entry->truth = IS_FALSE;
    if (truth == IS_FALSE || (alert->is_ignored && alert->state != ALERT_FIRING)) {
        if (alert->state == ALERT_FIRING)
            announce(step, entry, ALERT_RESOLVED);
        remove_entry(step->alerts, entry);
    } else if (is_due && alert->silence.id) {
        withhold(step, entry);
    } else if (is_due) {
        announce(step, entry, ALERT_FIRING);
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

static void look_at_firing(struct step *step)
{
    struct tracked *entry;

    TAILQ_FOREACH(entry, &step->alerts->entries, link)
        if (entry->alert.state == ALERT_FIRING)
            keep_if_muted(step, entry);
}

static void settle_rule(struct step *step)
{
    for (struct tracked *entry = TAILQ_FIRST(&step->alerts->entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        settle(step, entry);
    }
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
                                 input->now_ms, input->wall_ms}};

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
    for_each_rule(&step, look_at_firing);
    for_each_rule(&step, settle_rule);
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
