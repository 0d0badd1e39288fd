#include "alerts/policy.h"

#include "collectors/base/clock.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LONGEST_HOLD_MS (30 * DAY_MS)

const struct name_label name_labels[] = {
    {"instance", "port", true},
    {"device", "port", false},
    {"guid", "port", false},
    {"node", "port", true},
    {"peer_guid", "peer_port", false},
    {"peer_node", "peer_port", true},
    {"bond", "", false},
    {"member", "", false},
    {"netdev", "", false},
    {"collector", "", false},
    {0},
};

/* An item of the form [NAME=]VALUE. */
struct assignment {
    char name[128];
    const char *value;
};

static struct assignment split(const char *item)
{
    const char *equals = strchr(item, '=');
    struct assignment parts = {.value = equals ? equals + 1 + strspn(equals + 1, " ") : item};

    text_copy(parts.name, equals ? MIN((size_t)(equals - item) + 1, sizeof(parts.name)) : 1, item);
    text_trim(parts.name);
    return parts;
}

const char *policy_check_rule(const char *item)
{
    static char complaint[96];

    if (rule_find(item))
        return NULL;

    const struct rule *nearest = rule_nearest(item);
    if (!nearest)
        return "the name of an alert, such as LinkDown";
    snprintf(complaint, sizeof(complaint), "the name of an alert (the nearest is %s)",
             nearest->name);
    return complaint;
}

static const char *check_assignment(const struct assignment *parts, bool value_is_good,
                                    const char *expected)
{
    if (!value_is_good)
        return expected;
    return *parts->name ? policy_check_rule(parts->name) : NULL;
}

static bool parse_hold(const char *text, uint64_t *hold_ms)
{
    return parse_duration(text, hold_ms) && *hold_ms <= LONGEST_HOLD_MS;
}

const char *policy_check_hold(const char *item)
{
    struct assignment parts = split(item);
    uint64_t hold_ms;

    return check_assignment(&parts, parse_hold(parts.value, &hold_ms),
                            "a duration with a unit, up to 30d, such as 30s or LinkDown=30s");
}

const char *policy_check_severity(const char *item)
{
    struct assignment parts = split(item);

    return check_assignment(&parts, *parts.name && severity_parse(parts.value),
                            "an alert and info, warning or critical, such as LinkDown=critical");
}

const char *policy_check_ignored(const char *item)
{
    struct assignment parts = split(item);
    const char *pattern = parts.value;
    const char *bracket = strrchr(pattern, '[');

    if (pattern_has_falling_range(pattern))
        return RISING_RANGES;
    return check_assignment(&parts,
                            *pattern && !strchr("^:", *pattern) && !strpbrk(pattern, "|\\") &&
                                !strstr(pattern, ".*") && !strstr(pattern, "[:") &&
                                !strstr(pattern, "[]") && (!bracket || strchr(bracket, ']')),
                            "a shell pattern such as node[016-047], leaf02:7 or LinkDown=test*");
}

const char *policy_check_label(const char *item)
{
    /* `member` is not among these, as sites may have set it before alerts had it. */
    static const char *const taken[] = {
        "alertname",   "severity", "scope",     "reason", "sender",    "port",
        "cable",       "subnet",   "peer_port", "hop",    "sensor",    "pci_address",
        "switch_guid", "device",   "guid",      "node",   "peer_guid", "peer_node",
        "bond",        "netdev",   "collector"};
    struct assignment parts = split(item);
    const char *name = parts.name;
    json_t *value = json_string(parts.value);
    bool is_valid = strspn(name, LETTERS) > 0 && !name[strspn(name, LETTERS "0123456789_")] &&
                    json_string_length(value);

    json_decref(value);
    if (!is_valid)
        return "a label such as cluster=alpha, with letters, digits and _ in its name";
    return text_is_among(name, taken, COUNT_OF(taken))
               ? "a label that the alerts do not have already"
               : NULL;
}

const char *policy_check_ratio(const char *item)
{
    char *end;
    double ratio = strtod(item, &end);

    return !*end && ratio >= 1e-24 && ratio <= 1 ? NULL : "a ratio from 1e-24 to 1, such as 1e-12";
}

/* One that names a rule wins over one for all, whichever comes first. */
static void apply_holds(struct alert_policy *policy, const struct names *holds, bool named)
{
    for (size_t i = 0; i < holds->count; i++) {
        struct assignment parts = split(holds->items[i].text);
        const struct rule *rule = rule_find(parts.name);
        uint64_t hold_ms;

        if (named != (rule != NULL) || !parse_hold(parts.value, &hold_ms))
            continue;
        for (size_t j = 0; j < RULE_COUNT; j++)
            if (!rule || rule == &all_rules[j])
                policy->rules[j].hold_ms = hold_ms;
    }
}

static struct ignored parse_ignored(const char *item)
{
    struct assignment parts = split(item);

    return (struct ignored){rule_find(parts.name), target_parse(parts.value, SIZE_MAX)};
}

static void apply_labels(struct alert_policy *policy, const struct names *labels)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host) - 1);
    policy->instance = mem_strdup(host);
    policy->labels = json_object();
    for (size_t i = 0; i < labels->count; i++) {
        struct assignment parts = split(labels->items[i].text);

        if (strcmp(parts.name, "instance") == 0) {
            free(policy->instance);
            policy->instance = mem_strdup(parts.value);
        } else {
            json_object_set_new(policy->labels, parts.name, json_string(parts.value));
        }
    }
}

struct alert_policy *policy_new(const struct policy_config *config)
{
    struct alert_policy *policy = mem_alloc(1, sizeof(*policy));
    static atomic_uint_fast64_t serials;

    policy->serial = ++serials;
    for (size_t i = 0; i < RULE_COUNT; i++)
        policy->rules[i].hold_ms = all_rules[i].hold_ms;
    apply_holds(policy, &config->holds, false);
    apply_holds(policy, &config->holds, true);
    for (size_t i = 0; i < config->disabled.count; i++)
        policy->rules[rule_find(config->disabled.items[i].text) - all_rules].disabled = true;
    for (size_t i = 0; i < config->severities.count; i++) {
        struct assignment parts = split(config->severities.items[i].text);

        policy->rules[rule_find(parts.name) - all_rules].severity = severity_parse(parts.value);
    }
    policy->ignored = mem_alloc(config->ignored.count, sizeof(struct ignored));
    for (size_t i = 0; i < config->ignored.count; i++)
        policy->ignored[policy->ignored_count++] = parse_ignored(config->ignored.items[i].text);
    apply_labels(policy, &config->labels);
    memcpy(policy->limits, config->limits, sizeof(policy->limits));
    policy->warning_ratio = strtod(config->warning_ratio, NULL);
    policy->critical_ratio = strtod(config->critical_ratio, NULL);
    return policy;
}

void policy_free(struct alert_policy *policy)
{
    if (!policy)
        return;
    for (size_t i = 0; i < policy->ignored_count; i++)
        target_fini(&policy->ignored[i].target);
    free(policy->ignored);
    json_decref(policy->labels);
    free(policy->instance);
    free(policy);
}

enum severity policy_severity(const struct alert_policy *policy, const struct rule *rule,
                              const struct condition *condition)
{
    enum severity chosen = policy_of(policy, rule)->severity;

    if (chosen)
        return chosen;
    return condition->severity ? condition->severity : rule->severity;
}

bool policy_put_limit(const struct alert_policy *policy, const char *name, struct buf *out)
{
    static const struct {
        const char *name;
        void (*format)(struct buf *out, uint64_t value);
    } limits[LIMIT_COUNT] = {
        [LIMIT_SYMBOL_WINDOW] = {"symbol-window", format_duration},
        [LIMIT_SYMBOL_MINIMUM] = {"symbol-minimum", buf_put_u64},
        [LIMIT_ERROR_WINDOW] = {"error-window", format_duration},
        [LIMIT_BAD_PACKETS] = {"bad-packets", buf_put_u64},
        [LIMIT_LINK_FAULTS] = {"link-faults", buf_put_u64},
        [LIMIT_DISCARDS] = {"discards", buf_put_u64},
        [LIMIT_FLAP_WINDOW] = {"flap-window", format_duration},
        [LIMIT_FLAPS] = {"flaps", buf_put_u64},
        [LIMIT_STABLE_PERIOD] = {"stable-period", format_duration},
        [LIMIT_FAILOVER_WINDOW] = {"failover-window", format_duration},
        [LIMIT_TEMPERATURE_MARGIN] = {"temperature-margin", buf_put_u64},
    };
    bool is_warning = strcmp(name, "symbol-warning-ratio") == 0;

    if (is_warning || strcmp(name, "symbol-critical-ratio") == 0) {
        buf_printf(out, "%g", is_warning ? policy->warning_ratio : policy->critical_ratio);
        return true;
    }
    for (enum limit limit = NO_LIMIT + 1; limit < LIMIT_COUNT; limit++) {
        if (strcmp(name, limits[limit].name) == 0) {
            limits[limit].format(out, policy->limits[limit]);
            return true;
        }
    }
    return false;
}

/* A wildcard that is meant for devices or interfaces, such as ib*, must not mute a whole host. */
bool name_label_takes(const struct name_label *label, const struct target *target)
{
    return strcmp(label->name, "instance") != 0 || !strpbrk(target->name, "*?");
}

bool name_label_matches(const struct name_label *label, const struct target *target,
                        const char *name, const char *port)
{
    return name_label_takes(label, target) &&
           (label->is_node ? target_matches_node : target_matches)(target, name, port);
}

bool target_is_in_labels(const struct target *target, json_t *labels)
{
    for (const struct name_label *label = name_labels; label->name; label++)
        if (name_label_matches(label, target, json_text(labels, label->name),
                               json_text(labels, label->port)))
            return true;
    return false;
}

bool policy_ignores(const struct alert_policy *policy, const struct rule *rule, json_t *labels)
{
    for (size_t i = 0; i < policy->ignored_count; i++) {
        const struct ignored *ignored = &policy->ignored[i];

        if ((!ignored->rule || ignored->rule == rule) &&
            target_is_in_labels(&ignored->target, labels))
            return true;
    }
    return false;
}
