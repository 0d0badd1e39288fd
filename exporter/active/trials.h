/* Which ports `ibwatch bandwidth` tests against which. */
#pragma once

#include "collectors/registry/snapshot.h"
#include "exporter/active/expectation.h"

/* The texts belong to the snapshot. */
struct trial_port {
    const char *device;
    const char *cabled_device; /* itself, or the device whose cable it shares */
    const char *link_layer;
    unsigned number;
    bool is_active;
    struct port_capacity capacity;
};

struct trial {
    struct trial_port from;
    struct trial_port to;
};

struct trials {
    struct trial *items;
    size_t count;
};

/* Without an operand, each Active port with itself; with one, each port that it names; with two,
 * one port with the other, in both directions. The caller frees the items, whatever the result. */
MUST_CHECK int trials_choose(struct trials *trials, const struct snapshot *host,
                             const char *const *operands, size_t count, struct error *error);

bool trial_is_loop(const struct trial *trial);
