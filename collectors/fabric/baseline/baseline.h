/* The fabric's baseline: which cables and subnet managers are normal. It lives in the model. */
#pragma once

#include "collectors/fabric/name_map.h"
#include "collectors/fabric/sweep/model.h"
#include "collectors/fabric/sweep/sweeper.h"

/* learn.c */

/* Before each sweep. A step of the wall clock moves every time that the baseline holds. */
void baseline_set_time(struct model *model, uint64_t wall_ms, uint64_t monotonic_ms);

/* Takes in what the current sweep has found, and forgets what has been gone for so long. */
void baseline_learn(struct model *model, const struct name_map *names, uint64_t forget_after_ms);

/* A link that is neither seen nor in the baseline has no series to keep. */
void baseline_drop_the_unseen(struct model *model);

static inline bool address_runs_manager(const struct address *address)
{
    return address->found.walk && (address->capabilities & PORT_IS_SM);
}

static inline bool address_stands_by(const struct address *address)
{
    return address->found.sm_answered && address->manager.info.state == SM_STANDBY;
}

/* Puts a cable like `pattern` between two ports, in place of any that they had. */
struct cable *baseline_add_cable(struct end *one, struct end *other, struct cable pattern);

/* accept.c: a declared cable is taken only if it is named. */
void baseline_accept(struct model *model, struct acceptance *acceptance);

/* declare.c */

/* Replaces the baseline with that of `other`, which was read from the state file. */
void baseline_adopt(struct model *model, const struct model *other);

/* Replaces the cables of the subnets that a topology file describes. */
void baseline_declare(struct model *model, const struct model *declared);

/* Adds those of the file's cables that the baseline lacks, except where another was accepted. */
void baseline_declare_more(struct model *model, const struct model *declared);

/* Leaves the cables, but as if they had been learned. */
void baseline_undeclare(struct model *model);

enum declaration_fit {
    FIT_UNTOLD, /* the sweep saw nothing beyond this host */
    FIT_NONE,   /* the file is of another fabric */
    FIT_SOME,
};

/* Whether the current sweep has found the fabric that a topology file describes. */
enum declaration_fit baseline_fit(const struct model *model, const struct model *declared);
