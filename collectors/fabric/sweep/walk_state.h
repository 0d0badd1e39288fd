/* Inside a walk. visit.c talks to one node; walk.c decides whom to visit; counters.c reads PMAs. */
#pragma once

#include "collectors/fabric/sweep/walk.h"

struct end_queue {
    struct end *first;
    struct end *last;
};

struct walk {
    struct mad_batch batch; /* first, so that a callback finds the walk */
    struct model *model;
    const struct walk_options *options;
    struct end *origin;
    bool has_lid; /* without one of our own, no counters can be read */
    bool surprised;
    size_t replies;

    /* Ports whose far end is to be visited. Those that may lead to switches go first. */
    struct end_queue to_identify;
    struct end_queue to_check;
    struct end_queue last_resort; /* ways into switches that have failed before */
    unsigned visits_under_way;
    unsigned failed_visits;
    unsigned retries_left; /* of far ends that were silent before */
    struct visit *all_visits;
    struct visit *idle_visits;
};

/* A conversation with the node at the far end of `near`, or with our own if that is NULL. */
struct visit {
    struct mad_target target;
    struct end *near;
    struct end *far;     /* where we came in; NULL until that is known */
    bool identified;     /* NodeInfo was asked in this visit */
    bool has_second_try; /* on the way into a known switch */
    bool entered;        /* it is the one visit that reads this switch */
    bool confirming;     /* it has come back for the switch's LID */
    bool holds_place;    /* among the limited visits under way */
    unsigned pending;
    struct visit *next;
    struct visit *next_idle;
};

/* visit.c */
void visit_identify(struct walk *walk, struct visit *visit);
void visit_check(struct walk *walk, struct visit *visit);
void visit_origin(struct walk *walk, struct visit *visit, const struct node_info *info);
void visit_confirm_lid(struct walk *walk, struct visit *visit);

/* walk.c */
void walk_follow(struct walk *walk, struct end *near);
void walk_queue_identify(struct walk *walk, struct end *near);
void walk_try_another_way(struct walk *walk, struct visit *visit);
void walk_release_place(struct walk *walk, struct visit *visit);
void walk_end_visit(struct walk *walk, struct visit *visit);
void walk_counters_done(struct walk *walk, struct end *end);
void walk_count_reply(struct walk *walk);

/* counters.c: false if there is nothing to read; otherwise walk_counters_done() follows. */
bool counters_start(struct walk *walk, struct end *end);
