/* How much a walk asks. */
#pragma once

enum walk_depth {
    WALK_STEADY,  /* far ends are asked who they are only where something has changed */
    WALK_CHANGES, /* between sweeps: also, links that have not changed keep their last counters */
    WALK_FULL,    /* every far end is asked, unless it is known to be silent */
    WALK_WARY,    /* after a surprise: even silent adapters are asked by route */
};
