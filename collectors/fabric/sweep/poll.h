/* The light poll between sweeps, which only compares the states of links with the model. */
#pragma once

#include "collectors/fabric/sweep/walk.h"

/* Whether a link that the origin's last walk saw is now in another state. */
bool poll_finds_change(struct model *model, const struct walk_origin *origin,
                       const atomic_bool *cancelled);
