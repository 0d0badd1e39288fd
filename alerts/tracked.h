/* Inside the engine: the alerts that it follows, and one step's work on them. A step first judges
 * every rule (engine.c), and then settles what becomes of each alert (settle.c). */
#pragma once

#include "alerts/engine.h"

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

/* tracked.c */
struct tracked *tracked_find(const struct alerts_of_rule *alerts, const struct alert *like);
struct tracked *tracked_add(struct alerts_of_rule *alerts, const struct alert *like);
void tracked_remove(struct alerts_of_rule *alerts, struct tracked *entry);

/* A sweep takes time, and a cable that is pulled during one looks like a silent node. So a change
 * of state has to show in two, however short the hold. */
bool step_may_be_torn(const struct step *step, const struct subject *subject);

bool step_may_miss_rows(struct step *step, const struct subject *subject);

/* settle.c: each is a pass over the step's rule. The first must have seen every rule before the
 * second begins. */
void settle_muting(struct step *step);
void settle_rule(struct step *step);
