/* All that is known of the fabrics: what the last sweep saw, and what is normal.
 *
 * One model holds every subnet, since an adapter can be on two, and one subnet can fall apart.
 * Sweeps are numbered, and a fact that carries an older number is only a memory. */
#pragma once

#include "collectors/base/names.h"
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

/* What only a port with a LID has: an adapter's, or a switch's port 0. */
struct address {
    uint64_t port_guid;
    uint64_t capabilities;
    uint16_t lid;
    uint8_t lmc;
    uint32_t confirmed; /* the sweep in which the node itself gave this LID */
    uint32_t walk;      /* and the walk */
    bool duplicate;

    /* The performance agent. */
    struct mad_target target;
    uint16_t target_lid;
    struct pma_abilities abilities;
    bool abilities_known;
    uint64_t refused;    /* the columns of optional attributes that it does not have */
    struct end *waiting; /* for the abilities */
    uint32_t silent;     /* the last sweep in which it gave no answer at all */
    uint32_t timed_out;  /* in which a port's totals did not come */
    uint32_t served;     /* and in which some port's did */

    /* A subnet manager. */
    struct sm_info sm;
    uint32_t sm_answered;
    bool sm_known;
    bool sm_stood_by; /* at any time since it has been known */
    uint64_t sm_gone_since;
};

struct counters {
    uint64_t present;
    uint64_t wide;
    uint64_t *values; /* by column; those of optional attributes only once there are any */
    bool has_room_for_all;
    uint32_t sweep; /* in which they were read whole */
    uint32_t outside_clears;
    uint64_t fell_wall_ms; /* when one was last seen to fall, whatever the cause */
    uint64_t details_due;

    uint32_t settled; /* the last sweep whose reading was found to be sound */

    /* The reading under way. */
    uint32_t started;
    uint32_t walk;
    uint16_t lid;
    uint8_t pending;
    bool failed;
    bool decreased;
    struct end *next_waiting;
};

/* One port of a node. */
struct end {
    struct node *node;
    uint8_t number;
    uint8_t state;
    uint8_t physical_state;
    uint8_t fec_mode;
    struct port_link link;
    struct fdr10 fdr10;
    bool extras_known; /* the two before, for the link as it is */
    bool awaits_fec_mode;
    uint32_t seen;     /* the last sweep that read its state */
    uint32_t asked;    /* the last walk that asked for it */
    bool awaits_peer;  /* whose answer may do for both */
    uint32_t verified; /* the last sweep that asked who is at the far end, and was told */
    uint32_t probed;   /* the last sweep that asked */
    bool doubted;      /* the far end may no longer be `peer` */
    bool peer_silent;
    bool peer_pma_silent; /* the cause was its performance agent, or that too */
    struct end *peer;
    struct end *duplicate_of; /* the far end claims to be this, which is taken */
    struct cable *cable;
    struct address *address; /* of an adapter's port or a switch's port 0 */
    struct counters *counters;
    struct subnet *subnet;      /* where it was last seen */
    struct subnet *home_subnet; /* where it was first seen */
    uint32_t claimed;           /* the last sweep that said so */
    bool is_queued;
    struct end *next_to_visit;
};

struct node {
    struct node_info info;
    struct node_description description;
    struct end **ends; /* by number; NULL for a port that never mattered */
    unsigned end_slots;
    uint64_t first_seen; /* seconds since 1970 */
    uint32_t visited;    /* the last sweep in which a switch was entered */
    uint32_t entered;    /* and the walk, which `path` belongs to */
    uint32_t approached; /* the last walk that set out to enter it */
    uint32_t described;
    uint32_t duplicate; /* the last sweep that found its GUID twice */
    uint32_t silent;    /* the last sweep in which it was asked in vain */
    bool enhanced_port_zero;
    bool refuses_fdr10;
    bool refuses_extended_info;
    struct mad_path path;
    struct visit *visit; /* during that walk */
    struct node *next_in_bucket;
};

struct subnet {
    struct subnet *next;
    uint64_t id; /* its lowest switch GUID when it was first seen: most prefixes are the default */
    uint64_t prefix;
    uint32_t collected; /* the last sweep that walked it */
    bool walked_whole;  /* in the current sweep, with no silent switch in the way */
    bool is_managed;    /* in the current sweep, it has a master or an Active link */
    size_t votes;       /* for this name, while a walk is being named */
    char device[64];
    unsigned port;
    uint64_t master_guid;
    uint64_t master_changes;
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
    uint32_t sweep;
    uint32_t walks;
    unsigned silent_peers;  /* in the last sweep */
    uint64_t now;           /* seconds since 1970 */
    uint32_t declared_from; /* a hash of the topology file that the baseline came from, or 0 */
    bool baseline_changed;
};

struct model *model_new(void);
void model_free(struct model *model);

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

struct end *model_next_end(const struct model *model, struct end_cursor *cursor);
struct end *node_next_end(const struct node *node, unsigned *cursor);

#define FOR_EACH_END(end, model)                                                                   \
    for (struct end_cursor at_ = {0}; ((end) = model_next_end(model, &at_));)
#define FOR_EACH_PORT(end, node) for (unsigned at_ = 0; ((end) = node_next_end(node, &at_));)

/* "switch", "adapter" or "router". */
const char *node_kind(enum node_type type);

static inline bool is_switch(const struct node *node)
{
    return node->info.type == NODE_SWITCH;
}

static inline bool agent_is_unresponsive(const struct model *model, const struct address *address)
{
    return address->timed_out == model->sweep && address->served != model->sweep;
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

/* Of the two ends of a cable, the one that stands for it: a switch's, and else the lower. */
const struct end *end_leading(const struct end *end);

void end_unlink(struct end *end);
void end_forget_cable(struct end *end);

struct shard {
    unsigned index;
    unsigned count;
};

bool shard_owns(struct shard shard, const struct end *end);
