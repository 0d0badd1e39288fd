/* The counters of a fabric's ports, once a walk has read them. */
#pragma once

#include "collectors/fabric/sweep/model.h"

/* Drops the readings that may be another node's, and returns how many ports were found cleared. */
unsigned counters_settle(struct model *model);

/* Clears the narrow counters that are three quarters full, on the ports that the numbered walk
 * read through this engine. Returns the number of ports. */
unsigned counters_reset_nearly_full(struct model *model, struct mad_engine *engine, uint32_t walk);
