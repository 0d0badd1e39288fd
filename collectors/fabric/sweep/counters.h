/* The counters of a fabric's ports, once a pass has read them. */
#pragma once

#include "collectors/fabric/sweep/walk.h"

/* Keeps the readings that are known to be of the right port, and drops the others. Returns how many
 * ports were found cleared. */
unsigned counters_settle(struct model *model);

/* Clears the narrow counters that are three quarters full, on the ports that the origin's walk has
 * read. Returns the number of ports. */
unsigned counters_reset_nearly_full(struct model *model, const struct walk_origin *origin);
