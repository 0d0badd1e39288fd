/* Inside the engine: the alerts that it follows, and one step's work on them. A step first judges
 * every rule (engine.c), and then settles what becomes of each alert (settle.c). */
#pragma once

#include "alerts/engine.h"
#include "alerts/job_list.h"
#include "collectors/fabric/routes.h"

#include <sys/queue.h>

/* What is behind an alert's annotation `jobs`. */
struct job_note {
    uint64_t edition;          /* of the `job_memory`, when the annotation was written */
    bool has_failed;           /* the alert's link or node */
    struct job_list displaced; /* the jobs that used the place until then */
};

/* The tables of two sweeps before the one that shows a link down may already avoid the link. */
enum { REMEMBERED_SWEEPS = 4 };

struct job_memory {
    uint64_t edition;
    uint64_t ends;                                  /* the serial of that table */
    uint64_t sweep;                                 /* of the newest routes */
    uint64_t generation;                            /* of the jobs */
    const struct routes *routes[REMEMBERED_SWEEPS]; /* the newest first; each may be NULL */
    size_t sweeps;
};

struct tracked {
    struct alert alert;
    TAILQ_ENTRY(tracked) link;
    uint64_t since_ms;
    uint64_t first_evidence; /* see step_evidence(); 0 if it needs no confirming */
    const struct condition *labelled_by;
    uint64_t labelled_under; /* the serial of a policy */
    bool restored;           /* it fired before the start */
    uint64_t silence_ended_wall_ms;
    struct job_note jobs;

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
    struct job_memory jobs;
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

/* Another number whenever the table has been read anew, which the fabric is only by a whole sweep.
 */
uint64_t step_evidence(const struct step *step, const struct table *table);

bool step_may_miss_rows(struct step *step, const struct subject *subject);

/* job_notes.c. The memory counts another edition whenever the jobs or the sweep are others. */
void job_memory_follow(struct job_memory *memory, const struct view *view);
void job_memory_fini(struct job_memory *memory);

/* Writes the annotation of every alert that has none of this edition. */
void job_notes_update(const struct step *step);

/* settle.c: each is a pass over the step's rule. The first must have seen every rule before the
 * second begins. */
void settle_muting(struct step *step);
void settle_rule(struct step *step);
