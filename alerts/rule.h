/* The catalogue of alerts. Each rule stands here once, for the engine and for Prometheus alike. */
#pragma once

#include "alerts/subjects.h"

#define RULE_PREFIX "InfiniBand"

enum { RULE_COUNT = 49 };

enum severity { SEVERITY_OF_RULE, SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_CRITICAL };

/* What is unknown neither raises an alert nor ends one. What is covered has a larger fault that
 * speaks for it: a pending alert ends, but one that fires is not called resolved. */
enum truth { IS_FALSE, IS_COVERED, IS_UNKNOWN, IS_TRUE };

/* The thresholds that are whole numbers or durations. */
enum limit {
    NO_LIMIT,
    LIMIT_SYMBOL_WINDOW,
    LIMIT_SYMBOL_MINIMUM,
    LIMIT_ERROR_WINDOW,
    LIMIT_BAD_PACKETS,
    LIMIT_LINK_FAULTS,
    LIMIT_DISCARDS,
    LIMIT_FLAP_WINDOW,
    LIMIT_FLAPS,
    LIMIT_STABLE_PERIOD,
    LIMIT_FAILOVER_WINDOW,
    LIMIT_TEMPERATURE_MARGIN,
    LIMIT_COUNT,
};

/* A series that Prometheus records, in this order, and that may read its own past. */
struct recording {
    const char *name;
    const char *promql;
};

/* One way for a rule to hold. Texts have ${placeholders}: summary.h explains those of a summary,
 * and prometheus/expression.h those of PromQL. Advice has only ${target}, the subject's. */
struct condition {
    const struct subject *subject;
    const char *summary;
    enum truth (*judge)(struct place *at); /* NULL if only Prometheus can tell */
    const char *promql;
    const char *holding; /* PromQL under which it goes on firing, where `judge` says unknown */
    const char *reason;  /* a label that tells it from the rule's other conditions */
    const char *advice;  /* in place of the rule's; only with a reason */
    const struct recording *recordings; /* that `promql` reads, ended by one without a name */
    enum severity severity;

    /* A host leaves a link to the fabric collector if that has this column for the port, or only if
     * the condition holds there too. */
    enum { NEVER_DEFERS, DEFERS_IF_READ, DEFERS_IF_TRUE } deferral;
    unsigned evidence;

    /* The row's label that becomes `switch_guid`, so that a lost switch can mute its hosts. */
    unsigned switch_label;
    bool names_switch;

    bool yields; /* it can hold together with earlier ones on its subject, which then win */
};

struct rule {
    const char *name; /* after RULE_PREFIX */
    uint64_t hold_ms;
    const struct condition *conditions; /* ended by one without a subject */
    enum severity severity;
    enum limit memory;   /* how far back it looks, and so how long a restart leaves it in doubt */
    bool needs_baseline; /* without it, a fault would look normal */
    bool follows_displaced;       /* its alert stays with a cable whose port another cable takes */
    const char *superseded_by[2]; /* earlier rules, whose alert on the same subject ends this one */
    const char *meaning;
    const char *advice;
};

extern const struct rule all_rules[RULE_COUNT];

/* In any case, with or without the prefix. NULL if there is none. */
const struct rule *rule_find(const char *name);
const struct rule *rule_nearest(const char *name);

/* One that the agent judges rules on. NULL if there is none. */
const struct subject *subject_find(const char *name);

/* What to do about an alert with this `reason` label, which may be NULL. */
const char *rule_advice(const struct rule *rule, const char *reason);

const char *severity_name(enum severity severity);

/* SEVERITY_OF_RULE if it is none. */
enum severity severity_parse(const char *name);

static inline enum truth truth_of(bool holds)
{
    return holds ? IS_TRUE : IS_FALSE;
}
