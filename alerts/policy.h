/* A site's choices among the rules: thresholds, holds, severities, and what to leave out. */
#pragma once

#include "alerts/rule.h"
#include "collectors/targets/target.h"

#include <jansson.h>

/* As the settings give it. Each item has passed its check below. */
struct policy_config {
    struct names disabled;
    struct names holds;
    struct names severities;
    struct names ignored;
    struct names labels;
    char *warning_ratio;
    char *critical_ratio;
    uint64_t limits[LIMIT_COUNT];
};

/* Each returns NULL for a good item, or else what is expected, until the next call. */
const char *policy_check_rule(const char *item);
const char *policy_check_hold(const char *item);
const char *policy_check_severity(const char *item);
const char *policy_check_ignored(const char *item);
const char *policy_check_label(const char *item);
const char *policy_check_ratio(const char *item);

struct rule_policy {
    bool disabled;
    uint64_t hold_ms;
    enum severity severity; /* SEVERITY_OF_RULE leaves it to the table */
};

struct ignored {
    const struct rule *rule; /* NULL for all */
    struct target target;
};

struct alert_policy {
    uint64_t serial; /* no two have the same */
    struct rule_policy rules[RULE_COUNT];
    uint64_t limits[LIMIT_COUNT];
    double warning_ratio;
    double critical_ratio;
    struct ignored *ignored;
    size_t ignored_count;
    json_t *labels; /* for every alert */
    char *instance; /* for the host's */
};

struct alert_policy *policy_new(const struct policy_config *config);
void policy_free(struct alert_policy *policy);

static inline const struct rule_policy *policy_of(const struct alert_policy *policy,
                                                  const struct rule *rule)
{
    return &policy->rules[rule - all_rules];
}

static inline uint64_t limit_at(const struct place *at, enum limit limit)
{
    return at->view->policy->limits[limit];
}

enum severity policy_severity(const struct alert_policy *policy, const struct rule *rule,
                              const struct condition *condition);

/* Appends the threshold of that setting's name, as people and PromQL read it. */
bool policy_put_limit(const struct alert_policy *policy, const char *name, struct buf *out);

/* The labels that a pattern is tried on, each with the one that holds its port. The first is
 * `instance`, and the last is NULL. */
struct name_label {
    const char *name;
    const char *port;
    bool is_node; /* it also goes by its short name */
};

extern const struct name_label name_labels[];

bool name_label_takes(const struct name_label *label, const struct target *target);
bool name_label_matches(const struct name_label *label, const struct target *target,
                        const char *name, const char *port);

bool target_is_in_labels(const struct target *target, json_t *labels);
bool policy_ignores(const struct alert_policy *policy, const struct rule *rule, json_t *labels);
