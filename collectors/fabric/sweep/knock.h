/* A walk does not wait for adapters that are known to be silent. They are tried between walks. */
#pragma once

#include "collectors/fabric/sweep/walk.h"

/* Tries the silent far ends of the origin's last walk. Returns whether any answered;
 * the next walk then asks those like any other. */
bool knock_at_silent_nodes(struct model *model, const struct walk_origin *origin,
                           const atomic_bool *cancelled);
