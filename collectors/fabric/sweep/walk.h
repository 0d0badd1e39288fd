/* One pass over a subnet by directed route, from one local port: states, peers, subnet managers,
 * and the counters of each link as soon as it is known to be there. */
#pragma once

#include "collectors/fabric/sweep/model.h"

struct walk_options {
    bool full;         /* ask every far end who it is, not only where something has changed */
    uint64_t counters; /* a bit for each column to read */
    struct shard shard;
    const atomic_bool *cancelled;
    void (*progress)(void *context, size_t nodes, size_t replies); /* optional */
    void *progress_context;
    bool trusts_no_lid; /* after a surprise: even silent adapters are asked by route */
};

/* What the local port says of itself. */
struct walk_origin {
    struct node_info node;
    struct port_info port;
};

enum walk_result {
    WALK_DONE,
    WALK_SURPRISED, /* a node was not where it had been, so a full walk must follow */
};

/* Returns 0, or -errno if the port does not answer. */
MUST_CHECK int walk_look_at_origin(struct mad_engine *engine, struct walk_origin *origin);

/* Updates the model for its current sweep. `*subnet` is NULL if nothing beyond answered. */
enum walk_result walk_subnet(struct model *model, struct mad_engine *engine,
                             const struct walk_origin *origin, const struct walk_options *options,
                             struct subnet **subnet);
