/* Inside a walk, which is one state machine: walk.c decides whom to visit, visit.c talks to one
 * node, and counters.c reads the PMAs. docs/architecture.md has its states and
 * invariants. */
#pragma once

#include "collectors/fabric/sweep/walk.h"

/* A silent far end that has waited longer than this many passes gains no further rank. */
enum { RETRY_RANKS = 1024 };

struct end_queue {
    struct end *first;
    struct end *last;
};

struct walk {
    struct mad_batch batch; /* first, so that a callback finds the walk */
    struct model *model;
    const struct walk_options *options;
    const struct walk_origin *local;
    struct end *origin;
    bool has_lid; /* without one of our own, no counters can be read */
    bool surprised;
    size_t replies;

    /* Ports whose far end is to be visited, in the order in which they are served. */
    struct end_queue to_identify;
    struct end_queue to_check;
    struct end *to_retry[RETRY_RANKS]; /* silent ones, by how long they have waited */
    unsigned highest_rank;
    struct end_queue last_resort; /* once all else has ended */

    unsigned smps_pending;
    unsigned visits_under_way;
    unsigned retries_under_way;
    bool has_begun_retries;

    /* How much longer time-outs may hold places in the window of SMPs: in all, and for retries. */
    int64_t allowance_ms;
    int64_t retry_allowance_ms;
    int64_t counters_allowance_ms; /* likewise in the other window, before all waits are brief */
    unsigned brief_ms;

    struct visit *all_visits;
    struct visit *idle_visits;
};

/* A conversation with the node at the far end of `near`, or with our own if that is NULL. */
struct visit {
    struct mad_target target;
    struct end *near;
    struct end *far;     /* where we came in; NULL until that is known */
    bool identified;     /* NodeInfo was asked in this visit */
    bool is_retry;       /* of a far end that is expected to be silent */
    bool has_second_try; /* on the way into a known switch */
    bool entered;        /* it is the one visit that reads this switch */
    bool confirming;     /* it has come back for the switch's LID */
    bool holds_place;    /* among the limited visits under way */
    unsigned pending;
    struct visit *next;
    struct visit *next_idle;
};

/* A silent node is waited for briefly, which keeps it cheap. In every fourth try it gets the whole
 * time-out, so that one that is merely slow is heard again. `stagger` spreads those tries. */
enum { TRIES_PER_PATIENT_ONE = 4 };

static inline bool waits_briefly(uint8_t misses, unsigned stagger)
{
    return misses > 0 && (misses + stagger) % TRIES_PER_PATIENT_ONE != 0;
}

/* Never back to 0, and without losing its place among the tries. */
static inline void count_miss(uint8_t *misses)
{
    *misses = (uint8_t)(*misses % TRIES_PER_PATIENT_ONE + 1);
}

/* visit.c */
void visit_identify(struct walk *walk, struct visit *visit);
void visit_check(struct walk *walk, struct visit *visit);
void visit_origin(struct walk *walk, struct visit *visit, const struct node_info *info);
void visit_confirm_lid(struct walk *walk, struct visit *visit);

/* walk.c */
void walk_follow(struct walk *walk, struct end *near);
void walk_queue_identify(struct walk *walk, struct end *near);
void walk_note_silence(struct walk *walk, struct visit *visit, unsigned waited_ms);
void walk_release_place(struct walk *walk, struct visit *visit);
void walk_end_visit(struct walk *walk, struct visit *visit);
void walk_counters_done(struct walk *walk, struct end *end);
void walk_count_reply(struct walk *walk);

/* counters.c: false if there is nothing to read; otherwise walk_counters_done() follows. */
bool counters_start(struct walk *walk, struct end *end);
