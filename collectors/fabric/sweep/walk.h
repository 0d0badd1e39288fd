/* One walk of a subnet by directed route, from one local port: states, peers, subnet managers,
 * and the counters of each link as soon as it is known to be there. */
#pragma once

#include "collectors/fabric/sweep/depth.h"
#include "collectors/fabric/sweep/model.h"

struct walk_options {
    enum walk_depth depth;
    bool is_only_sweep; /* no later sweep will ask what this one has no time for */
    uint64_t counters;  /* a bit for each column to read */
    bool skips_managers;
    struct shard shard;
    const atomic_bool *cancelled;
    void (*progress)(void *context, size_t nodes, size_t replies); /* optional */
    void *progress_context;
};

/* The local port. */
struct walk_origin {
    struct mad_engine *engine;
    struct node_info node; /* as it describes itself */
    struct port_info port;
    uint16_t walk; /* the number of its walk in this pass, from 1; 0 if another's covered it */

    /* A limited member of the default partition is ignored by others that are. Each query then
     * counts as a violation, so a PMA that has not answered is left alone, except in a trial. */
    bool is_limited_member;
    bool tries_all_pmas;
};

enum walk_result {
    WALK_DONE,
    WALK_SURPRISED, /* a node was not where it had been, so a full walk must follow */
};

/* Fills in `node` and `port`. Returns 0, or -errno if the port does not answer. */
MUST_CHECK int walk_look_at_origin(struct walk_origin *origin);

/* Adds to the findings of the current pass. `*subnet` is NULL if nothing beyond answered. */
enum walk_result walk_subnet(struct model *model, const struct walk_origin *origin,
                             const struct walk_options *options, struct subnet **subnet);
