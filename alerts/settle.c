/* What becomes of an alert once its conditions have been judged: it waits, fires, is held back by a
 * silence, stays for want of evidence, or resolves. */
#include "alerts/cables.h"
#include "alerts/operations/cover.h"
#include "alerts/tracked.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"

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
        /* The others can wait for the step's end, by when ignored alerts have gone. */
        if (entry->jobs.edition != step->engine->jobs.edition)
            job_notes_update(step);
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
            step_evidence(step, entry->place.table) != entry->first_evidence &&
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
    return step_may_miss_rows(step, alert->subject) ||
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
        const struct tracked *other = tracked_find(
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
    entry->first_evidence =
        step_may_be_torn(step, entry->alert.subject) ? step_evidence(step, entry->place.table) : 0;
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
        alert_expand(alert, outages[i].identity, &engine->scratch);

        const struct tracked *outage = tracked_find(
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
        tracked_remove(step->alerts, entry);
    } else if (is_due && alert->silence.id) {
        withhold(step, entry);
    } else if (is_due) {
        announce(step, entry, ALERT_FIRING);
    }
}

void settle_muting(struct step *step)
{
    struct tracked *entry;

    TAILQ_FOREACH(entry, &step->alerts->entries, link)
        if (entry->alert.state == ALERT_FIRING)
            keep_if_muted(step, entry);
}

void settle_rule(struct step *step)
{
    for (struct tracked *entry = TAILQ_FIRST(&step->alerts->entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        settle(step, entry);
    }
}
