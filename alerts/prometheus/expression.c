#include "alerts/prometheus/expression.h"

#include "alerts/conditions/conditions.h"
#include "alerts/history.h"
#include "alerts/prometheus/restraint.h"
#include "alerts/template.h"
#include "collectors/base/parse.h"
#include "collectors/schema/port.h"

#include <assert.h>

void put_label_names(const struct table_schema *schema, uint64_t labels, struct buf *out)
{
    for (unsigned i = 0; schema && i < schema->label_count; i++)
        if (labels & BIT(i))
            buf_printf(out, ", %s", schema->labels[i].name);
}

uint64_t row_labels(const struct table_schema *schema)
{
    uint64_t labels = 0;

    for (unsigned i = 0; schema && i < schema->key_count; i++)
        if (!schema->labels[i].unindexed)
            labels |= BIT(i);
    return labels;
}

static void put_count(const struct rendering *rendering, const char *name, struct buf *out)
{
    const struct tally_kind *tally = all_tallies;

    while (strcmp(tally->name, name) != 0) {
        tally++;
        assert(tally < all_tallies + LINK_TALLIES);
    }

    const char *prefix = rendering->subject->schema->prefix;
    struct buf window = {0};
    format_duration(&window, rendering->policy->limits[tally->window]);
    /* A window cannot be cut short, so after a repair the count is hidden until it rises again. The
     * recorded rises lag by up to 150 s. */
    buf_printf(out, "(sum_over_time(ibwatch:%s%s:increase1m[%s])\n  unless ", prefix, name,
               buf_str(&window));
    promql_expand(
        rendering,
        "on (${on}) (${prefix}repaired_timestamp_seconds + 150 > on (${on})\n    max by (${on}) ",
        out);
    buf_printf(out, "(max_over_time(timestamp(ibwatch:%s%s:increase1m)[%s:1m]))))", prefix, name,
               buf_str(&window));
    buf_fini(&window);
}

static void put_error_counters(struct buf *out)
{
    for (const unsigned *column = error_counters; *column != PORT_ALL_PMA_COUNTERS; column++) {
        const char *name = port_schema.columns[*column].name;

        buf_printf(out, "%s%.*s", column == error_counters ? "counter=~\"" : "|",
                   (int)column_stem_length(&port_schema.columns[*column]), name);
    }
    buf_put_char(out, '"');
}

bool promql_put(const struct rendering *rendering, const char *name, const char *argument,
                struct buf *out)
{
    const struct table_schema *schema = rendering->subject->schema;

    if (strcmp(name, "prefix") == 0) {
        buf_put_str(out, schema->prefix);
    } else if (strcmp(name, "on") == 0) {
        buf_put_str(out, "job, instance");
        put_label_names(schema, row_labels(schema), out);
    } else if (strcmp(name, "count") == 0) {
        put_count(rendering, argument, out);
    } else if (strcmp(name, "error_counters") == 0) {
        put_error_counters(out);
    } else {
        return policy_put_limit(rendering->policy, name, out);
    }
    return true;
}

static void fill(const void *rendering, const char *name, const char *argument, struct buf *out)
{
    bool is_known = promql_put(rendering, name, argument, out);

    assert(is_known);
}

void promql_expand(const struct rendering *rendering, const char *text, struct buf *out)
{
    template_expand(text, fill, rendering, out);
}

/* In brackets, on lines of its own. Frees `inner`. */
static void put_block(struct buf *inner, struct buf *out)
{
    buf_put_str(out, "(\n  ");
    for (const char *at = buf_str(inner); *at; at++)
        buf_printf(out, *at == '\n' ? "%c  " : "%c", *at);
    buf_put_str(out, "\n)");
    buf_fini(inner);
}

void put_identity(const struct subject *subject, struct buf *out)
{
    buf_put_str(out, subject->scope == SCOPE_FABRIC || subject == &fleet_port_subject
                         ? "on (job"
                         : "on (job, instance");
    put_label_names(subject->schema, subject->identity, out);
    buf_put_str(out, ") ");
}

/* A fabric's alert is the same whoever saw it, so it loses the labels of the target. */
static void put_merging(const struct subject *subject, struct buf *out)
{
    buf_put_str(out, "max by (job, cluster");
    put_label_names(subject->schema, subject->identity | subject->details, out);
    buf_put_str(out, subject == &node_subject ? ", switch_guid) " : ") ");
}

/* Takes the worse end, and gives it the labels of side a. */
static void put_by_cable(const struct rendering *rendering, struct buf *rows, struct buf *out)
{
    const struct subject *subject = rendering->subject;
    struct buf ends = {0};

    promql_expand(rendering, "max by (${on}) ", &ends);
    put_block(rows, &ends);
    promql_expand(rendering, "\n* on (${on}) group_right () ${prefix}info", &ends);
    buf_put_str(out, "max by (job, cable) ");
    put_block(&ends, out);
    buf_put_str(out, "\n* on (job, cable) group_right ()\n");
    put_merging(subject, out);
    promql_expand(rendering, "(\n  ${prefix}info{side=\"a\"})", out);
}

/* From a series for each row to one for each alert. */
static void put_by_subject(const struct rendering *rendering, const char *promql, struct buf *out)
{
    struct buf rows = {0};

    promql_expand(rendering, promql, &rows);
    if (rendering->subject == &cable_subject) {
        put_by_cable(rendering, &rows, out);
        return;
    }
    if (rendering->subject->scope == SCOPE_FABRIC)
        put_merging(rendering->subject, out);
    put_block(&rows, out);
}

static void put_holding(const struct rendering *rendering, const struct rule *rule,
                        const char *promql, struct buf *out)
{
    struct buf held = {0};

    put_by_subject(rendering, promql, &held);
    buf_put_str(&held, "\nand ");
    put_identity(rendering->subject, &held);
    buf_printf(&held, FIRING("%s"), rule->name);
    buf_put_str(out, "\nor ");
    put_block(&held, out);
}

/* A rule's first condition is the one on cables. */
static void put_deferral(const struct rendering *rendering, const struct rule *rule,
                         const struct condition *condition, struct buf *out)
{
    promql_expand(rendering,
                  "\nunless on (${on}) (\n"
                  "  ${prefix}info{port_guid!=\"\"} and on (port_guid) (\n"
                  "    infiniband_fabric_port_info and on (job, instance, guid, port)\n    ",
                  out);
    if (condition->deferral == DEFERS_IF_TRUE)
        promql_expand(&(struct rendering){rendering->policy, &cable_subject},
                      rule->conditions->promql, out);
    else
        buf_printf(out, "%s%s", end_schema.prefix, end_schema.columns[condition->evidence].name);
    buf_put_str(out, "))");
}

/* Appends a label's matcher, and frees the regular expression. */
static void put_matcher(const char *label, struct buf *regex, struct buf *out)
{
    buf_printf(out, "%s=~\"(?i)", label);
    for (const char *at = buf_str(regex); *at; at++)
        buf_printf(out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    buf_put_char(out, '"');
    buf_fini(regex);
}

bool subject_carries(const struct subject *subject, const char *label)
{
    int index = subject->schema ? schema_find_label(subject->schema, label) : -1;

    if (strcmp(label, "instance") == 0)
        return subject->scope != SCOPE_FABRIC && subject != &fleet_port_subject;
    return index >= 0 && ((subject->identity | subject->details) & BIT(index));
}

/* Leaves out the alerts whose label matches `regex`, which it frees, and does not match `except`.
 */
static void put_exclusion(const struct subject *subject, const struct name_label *label,
                          const struct target *target, struct buf *regex, const char *except,
                          struct buf *out)
{
    buf_put_str(out, "\nunless ");
    put_identity(subject, out);
    buf_printf(out, "%s%s{%s!~\"%s\", ", subject->schema ? subject->schema->prefix : "",
               subject->schema ? subject->anchor : "up", label->name, except);
    put_matcher(label->name, regex, out);
    if (target->port) {
        buf_put_str(out, ", ");
        pattern_put_regex(target->port, ".", regex);
        put_matcher(label->port, regex, out);
    }
    buf_put_char(out, '}');
}

static void put_ignored(const struct subject *subject, const struct target *target, struct buf *out)
{
    struct buf regex = {0};

    for (const struct name_label *label = name_labels; label->name; label++) {
        if (!subject_carries(subject, label->name) || !name_label_takes(label, target) ||
            (target->port && !subject_carries(subject, label->port)))
            continue;
        pattern_put_regex(target->name, ".", &regex);
        put_exclusion(subject, label, target, &regex, "", out);
        if (label->is_node && target_put_short_name_regex(target, &regex))
            put_exclusion(subject, label, target, &regex, "|.*" FACTORY_NAME ".*", out);
    }
}

void promql_of_condition(const struct alert_policy *policy, const struct rule *rule,
                         const struct condition *condition, struct buf *out)
{
    const struct rendering rendering = {policy, condition->subject};
    struct buf either = {0};

    put_by_subject(&rendering, condition->promql, condition->holding ? &either : out);
    if (condition->holding) {
        put_holding(&rendering, rule, condition->holding, &either);
        put_block(&either, out);
    }
    for (const struct condition *earlier = rule->conditions; earlier < condition; earlier++) {
        if (!condition->yields || earlier->subject != condition->subject)
            continue;
        buf_put_str(out, "\nunless ");
        put_identity(condition->subject, out);
        put_by_subject(&rendering, earlier->promql, out);
    }
    for (size_t i = 0; i < COUNT_OF(rule->superseded_by) && rule->superseded_by[i]; i++) {
        buf_put_str(out, "\nunless ");
        put_identity(condition->subject, out);
        buf_printf(out, LATELY_FIRING("%s"), rule->superseded_by[i]);
    }
    if (condition->subject == &port_subject || condition->subject == &ipoib_subject ||
        condition->subject == &fleet_ipoib_subject)
        buf_put_str(out, "\nunless on (job, instance, device, port) infiniband_port_secondary");
    if (condition->deferral)
        put_deferral(&rendering, rule, condition, out);
    for (size_t i = 0; i < policy->ignored_count; i++)
        if (!policy->ignored[i].rule || policy->ignored[i].rule == rule)
            put_ignored(condition->subject, &policy->ignored[i].target, out);
    put_unless_silenced(condition->subject, rule, out);
    if (condition->subject->scope != SCOPE_FLEET)
        put_or_held(policy, rule, condition, out);
}
