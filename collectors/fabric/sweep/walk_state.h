/* Inside a walk, which is one state machine: walk.c decides whom to visit, visit.c talks to one
 * node with the help of switch_ports.c and link_state.c, counters.c reads the PMAs, and trust.c
 * says what need not be asked. docs/architecture.md has its states and invariants. */
#pragma once

#include "collectors/fabric/sweep/patience.h"
#include "collectors/fabric/sweep/walk.h"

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
    bool has_master;
    bool doubts_lids;
    uint32_t generations_before;
    size_t replies;

    /* Ports whose far end is to be visited, in the order in which they are served. */
    struct end_queue to_identify;
    struct end_queue to_check;
    struct end *to_retry; /* adapters whose PMA has just fallen silent, and silent switches */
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

static inline bool is_full(const struct walk *walk)
{
    return walk->options->depth >= WALK_FULL;
}

/* visit.c */
void visit_identify(struct walk *walk, struct visit *visit);
void visit_check(struct walk *walk, struct visit *visit);
void visit_origin(struct walk *walk, struct visit *visit, const struct node_info *info);
void visit_confirm_lid(struct walk *walk, struct visit *visit);

/* switch_ports.c: asks for PortInfo at each end of the link for which only a table has spoken. */
void switch_read_link_again(struct walk *walk, struct end *end);

/* link_state.c: the link has retrained, or is another. */
void link_renew(struct walk *walk, struct end *end);

/* walk.c */
void walk_follow(struct walk *walk, struct end *near);
void walk_queue_identify(struct walk *walk, struct end *near);
void walk_queue_check(struct walk *walk, struct end *near);
void walk_note_silence(struct walk *walk, struct visit *visit, unsigned waited_ms);
void walk_release_place(struct walk *walk, struct visit *visit);
void walk_end_visit(struct walk *walk, struct visit *visit);
void walk_counters_done(struct walk *walk, struct end *end);
void walk_count_reply(struct walk *walk);

/* counters.c: false if there is nothing to read; otherwise walk_counters_done() follows. */
bool counters_start(struct walk *walk, struct end *end);

/* trust.c. Each note comes before the model takes the news. */
bool link_is_unchanged(const struct walk *walk, const struct end *end);
void trust_note_address(struct walk *walk, const struct address *address,
                        const struct port_info *info);
void trust_note_manager(struct walk *walk, const struct address *address,
                        const struct sm_info *info);
void trust_note_reading(struct walk *walk, struct end *end);
bool trust_spares_visit(const struct walk *walk, const struct end *adapter);
bool trust_queue_doubted_adapters(struct walk *walk); /* false if there are none */
void trust_other_adapters(struct walk *walk);
bool trust_spares_port_info(const struct walk *walk, const struct end *end);
void trust_judge_table(struct walk *walk, struct end *end, uint8_t state);
