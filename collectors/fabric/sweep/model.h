/* The working model of the fabrics, which only sweep/ and baseline/ may see.
 *
 * One model holds every subnet, since an adapter can be on two, and one subnet can fall apart.
 * Each struct has three kinds of member:
 *
 *   - Lasting facts stand in the struct itself, and hold until a node says otherwise.
 *   - `found` is what the current pass has seen. It is cleared when the next pass begins, and is
 *     then kept as `before` where the walk needs it. A sweep is one pass, or two after a surprise.
 *   - `progress` is the bookkeeping of one walk, and is zero between walks. */
#pragma once

#include "collectors/baseline/ageing.h"
#include "collectors/fabric/shard.h"
#include "collectors/fabric/sweep/optional.h"
#include "collectors/fabric/topology.h"
#include "collectors/mad/engine.h"
#include "collectors/mad/pma.h"

/* Past what a subnet can address, and a few subnets of that size. */
enum { MAX_NODES = 200000, MAX_ENDS = 2000000 };

/* A cable of the baseline. Its two ends share it. */
struct cable {
    struct end *ends[2];
    struct link_mode best; /* the best it has had, or what was declared or accepted */
    bool declared;         /* in the topology file, so never forgotten */
    bool pinned;           /* the file gave the rate too */
    bool accepted;         /* what its ends could do no longer counts */
    uint64_t gone_since;   /* seconds since 1970; 0 while it is up */
};

/* The node that a spare has replaced, and whose name the spare bears until it has its own. */
struct predecessor {
    uint64_t guid;
    struct node_description description;
};

struct performance_agent {
    struct mad_target target;
    uint16_t lid; /* through which the target and the abilities were learned */
    struct pma_abilities abilities;
    bool abilities_known;
    bool serves_limited_member; /* it has answered this host as one, since the last trial */
    uint8_t misses; /* passes in a row in which it gave no port's counters; see count_miss() */
};

struct manager {
    struct sm_info info;
    bool known;
    bool stood_by; /* at any time since it has been known */
    uint64_t gone_since;
};

/* What only a port with a LID has: an adapter's, or a switch's port 0. */
struct address {
    uint64_t port_guid;
    uint64_t capabilities;
    uint16_t lid;
    uint16_t sm_lid;
    uint8_t lmc;
    bool is_duplicate;
    struct optionals optionals;
    struct performance_agent pma;
    struct manager manager;

    struct address_findings {
        uint16_t walk; /* in which this LID was given or trusted, counted from 1; else 0 */
        bool sm_answered;
        bool pma_asked;
        bool pma_served;     /* some port's totals came */
        bool pma_timed_out;  /* some port's did not */
        bool pma_given_up;   /* nothing at all came, so nothing more is asked */
        bool pma_left_alone; /* as it ignores a limited member of the partition */
    } found, before;

    struct {
        struct end *waiting; /* for the abilities */
    } progress;
};

/* One port of a node. */
struct end {
    struct node *node;
    struct end *peer;
    struct end *duplicate_of; /* the far end claims to be this, which is taken */
    struct cable *cable;
    struct address *address;    /* of an adapter's port or a switch's port 0 */
    struct subnet *subnet;      /* where it was last seen */
    struct subnet *home_subnet; /* where it was first seen */
    uint8_t number;
    uint8_t state;
    uint8_t polled_state; /* what the last poll found, until a pass has agreed; else 0 */
    uint8_t physical_state;
    uint8_t fec_mode;
    struct port_link link;
    struct fdr10 fdr10;
    bool extras_known; /* the FEC mode and FDR10, for the link as it is */
    bool doubted;      /* the far end may no longer be `peer` */
    uint8_t misses;    /* visits through it in a row that got no answer; see count_miss() */
    uint16_t waited;   /* passes since the last such visit */
    uint32_t generation;

    const struct counter_reading *counters; /* the last reading that was sound */
    uint64_t fell_wall_ms;
    uint32_t outside_clears;

    struct end_findings {
        bool seen;     /* its state was read, or is trusted to be as before */
        bool verified; /* the far end said who it is */
        bool tried;    /* the far end was visited */
        bool unasked;  /* what lies behind it is unknown: it was not read, or not followed */
        bool claimed;  /* for a subnet */
        bool counted;  /* `counters` are of this pass */
    } found, before;

    /* A reading is only a candidate until the pass has ended, as it may be another node's. */
    struct {
        const struct counter_reading *reading;
        uint16_t walk; /* 0 if none was started */
        uint16_t lid;
    } candidate;

    struct end_progress {
        struct end *next_to_visit;
        struct end *next_to_retry;
        struct end *next_waiting;       /* for its PMA's abilities */
        struct partial_reading *sample; /* of the replies so far */
        uint8_t pending_counters;
        uint8_t tabled_state; /* what the switch's state table said; 0 if it was not read */
        bool is_tabled;       /* its state is known only from there */
        bool awaits_trust;    /* an adapter, which is visited only if LIDs come into doubt */
        bool counters_failed;
        bool asked;       /* for its state */
        bool is_unread;   /* that question failed */
        bool awaits_peer; /* whose answer may do for both */
        bool awaits_fec_mode;
        bool is_queued;
        bool is_listed_for_retry;
    } progress;
};

struct node {
    struct node_info info;
    struct node_description description;
    struct end **ends; /* by number; NULL for a port that never mattered */
    unsigned end_slots;
    uint64_t first_seen; /* seconds since 1970 */
    struct predecessor *predecessor;
    uint64_t replaced_guid; /* of the node whose cables it took over since ibwatch started, or 0 */
    bool is_described;      /* by itself, not by a file */
    bool was_entered;
    bool enhanced_port_zero;
    bool trusts_state_table; /* it has agreed with PortInfo at the last full walk, and since */
    struct node *next_in_bucket;

    struct node_findings {
        struct end *way_in; /* through which it answered first */
        bool is_local;
        bool entered; /* a switch, whose ports are then read */
        bool described;
        bool is_duplicate;
        bool asked_in_vain; /* a switch */
    } found, before;

    struct node_progress {
        struct visit *visit; /* that has entered it, and holds the path to it */
        bool approached;
    } progress;
};

struct subnet {
    struct subnet *next;
    uint64_t id; /* its lowest switch GUID when it was first seen: most prefixes are the default */
    uint64_t prefix;
    char device[64];
    unsigned port;
    uint64_t port_guid;
    uint64_t master_guid;
    uint64_t master_changes;

    struct subnet_findings {
        bool collected;
        bool from_limited_member;
        bool is_whole;
        bool may_hide_manager;
        bool is_managed;
    } found, before;

    struct {
        size_t votes;     /* for this name */
        bool is_declared; /* by the topology file that is being taken in */
    } progress;
};

struct model {
    struct node **nodes; /* by GUID, after model_tidy() */
    size_t node_count;
    size_t node_capacity;
    size_t end_count;
    struct node **buckets;
    size_t bucket_count;
    bool unsorted;
    struct subnet *subnets;
    uint32_t generations;
    uint32_t sweeps;
    uint32_t lids_in_doubt_until; /* the last sweep that has to confirm all LIDs */
    struct ageing clock;
    uint32_t declared_from; /* a hash of the topology file that the baseline came from, or 0 */
    bool baseline_changed;
};

struct model *model_new(void);
void model_free(struct model *model);

/* Turns the findings into memories. A full pass also asks again for what was refused. */
void model_begin_pass(struct model *model, bool is_full);

struct node *model_find(const struct model *model, uint64_t guid);

/* Each finds or adds. NULL past the limits. */
struct node *model_node(struct model *model, uint64_t guid, enum node_type type);
struct end *model_end(struct model *model, struct node *node, uint8_t number);
struct subnet *model_subnet(struct model *model, uint64_t id);

/* Drops the nodes and subnets that nothing refers to any more, and sorts the rest. */
void model_tidy(struct model *model);

/* Steps through the ports that exist; `*cursor` starts zeroed. */
struct end_cursor {
    size_t node;
    unsigned number;
};

static inline struct end *node_next_end(const struct node *node, unsigned *cursor)
{
    while (*cursor < node->end_slots)
        if (node->ends[(*cursor)++])
            return node->ends[*cursor - 1];
    return NULL;
}

static inline struct end *model_next_end(const struct model *model, struct end_cursor *cursor)
{
    for (; cursor->node < model->node_count; cursor->node++, cursor->number = 0) {
        struct end *end = node_next_end(model->nodes[cursor->node], &cursor->number);

        if (end)
            return end;
    }
    return NULL;
}

#define FOR_EACH_END(end, model)                                                                   \
    for (struct end_cursor at_ = {0}; ((end) = model_next_end(model, &at_));)
#define FOR_EACH_PORT(end, node) for (unsigned at_ = 0; ((end) = node_next_end(node, &at_));)

static inline bool is_switch(const struct node *node)
{
    return node->info.type == NODE_SWITCH;
}

/* The port whose LID stands for this one: itself, or its switch's port 0. */
static inline struct end *end_home(const struct end *end)
{
    return end->node->ends[is_switch(end->node) ? 0 : end->number];
}

static inline struct end *cable_other_end(const struct end *end)
{
    return end->cable ? end->cable->ends[end->cable->ends[0] == end] : NULL;
}

/* Whether a port is or was linked, and so has series. */
static inline bool end_is_cabled(const struct end *end)
{
    return end->number > 0 && (end->peer || end->cable || end->state > LINK_DOWN);
}

/* The far end as it is, else as it was. NULL if it never said who it is. */
static inline struct end *end_far(const struct end *end)
{
    if (end->peer || end->duplicate_of)
        return end->peer ? end->peer : end->duplicate_of;
    return cable_other_end(end);
}

/* For a MAD's target: 0 if the far end is unknown. */
static inline uint64_t end_far_guid(const struct end *end)
{
    return end_far(end) ? end_far(end)->node->info.guid : 0;
}

/* In this pass or the one before. */
static inline bool end_was_seen_lately(const struct end *end)
{
    return end->found.seen || end->before.seen;
}

static inline bool pma_is_silent(const struct address *address)
{
    return address->found.pma_timed_out && !address->found.pma_served;
}

/* If not, a query by LID that gets no reply says nothing about the node. */
static inline bool delivers_queries(const struct subnet_findings *subnet)
{
    return subnet->is_managed && !subnet->from_limited_member;
}

void end_unlink(struct end *end);
void end_forget_cable(struct end *end);

/* Notes that the far end of `near` claims to be `far`, which is elsewhere. */
void end_note_duplicate(struct end *near, struct end *far);

/* Notes that the port's link has retrained, or is another. */
void end_renew(struct model *model, struct end *end);

/* The way by which this pass reached the node. False if it did not. */
bool node_route(const struct node *node, struct mad_path *path);

/* A number that spreads ports evenly, and each switch's ports too. */
uint32_t end_scatter(const struct end *end);

bool shard_owns(struct shard shard, const struct end *end);
