/* A condition as PromQL and as an annotation's template.
 *
 * The placeholders of PromQL are a threshold by its setting's name, or:
 *
 *     prefix           that of the subject's table
 *     on               the labels that a series of one row is matched on
 *     count:TALLY      how far a tally has moved within its window
 *     error_counters   a matcher for the counters that the rules read
 *
 * Just after Prometheus has restarted, an info series can be there twice, with old labels and new.
 * The "one" side of a match is therefore always aggregated: else the whole rule would fail.
 */
#pragma once

#include "alerts/policy.h"

#define FIRING(rule) "ALERTS{alertname=\"" RULE_PREFIX rule "\", alertstate=\"firing\"}"
/* What is recorded from counters lags behind the states by up to two minutes. */
#define LATELY_FIRING(rule) "last_over_time(" FIRING(rule) "[3m])"

/* What a text is expanded for. */
struct rendering {
    const struct alert_policy *policy;
    const struct subject *subject;
};

/* Appends what a placeholder stands for. False if it is none of these. */
bool promql_put(const struct rendering *rendering, const char *name, const char *argument,
                struct buf *out);
void promql_expand(const struct rendering *rendering, const char *text, struct buf *out);

/* The whole expression of an alerting rule. */
void promql_of_condition(const struct alert_policy *policy, const struct rule *rule,
                         const struct condition *condition, struct buf *out);

/* A summary, or ${cable_note} or ${cause_note}, as a template of Prometheus's. */
void annotation_expand(const struct rendering *rendering, const char *text, struct buf *out);

/* The names of these labels, each after ", ". */
void put_label_names(const struct table_schema *schema, uint64_t labels, struct buf *out);

/* The labels that tell one row's series from another's. */
uint64_t row_labels(const struct table_schema *schema);

/* "on (...) ", for matching alerts of the subject. */
void put_identity(const struct subject *subject, struct buf *out);

/* Whether the subject's alerts have that label. */
bool subject_carries(const struct subject *subject, const char *label);

/* Such a condition stands in the group of rules that is evaluated once a minute. */
static inline bool condition_counts(const struct condition *condition)
{
    return strstr(condition->promql, "${count:") != NULL;
}
