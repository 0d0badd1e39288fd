/* The fabric's baseline: which cables and subnet managers are normal. It lives in the model. */
#pragma once

#include "collectors/fabric/sweep/model.h"

/* Takes in what the current sweep has found, and forgets what has been gone for so long. */
void baseline_learn(struct model *model, uint64_t forget_after_ms);

/* A node by its own or a port's GUID, or one port of it; GUID 0 is everything. */
struct fabric_scope {
    uint64_t guid;
    unsigned port; /* 0 for all */
};

/* Takes the present state as normal. Returns the number of link ends within the scope. */
size_t baseline_accept(struct model *model, struct fabric_scope scope);

/* Replaces the baseline with that of `other`, which was read from a file. */
void baseline_adopt(struct model *model, const struct model *other);

/* Leaves the cables, but as if they had been learned. */
void baseline_undeclare(struct model *model);

/* Puts a cable like `pattern` between two ports, in place of any that they had. */
struct cable *baseline_add_cable(struct end *one, struct end *other, struct cable pattern);
