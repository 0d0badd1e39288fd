/* The routes of each port, and those that a link had before it went down. */
#pragma once

#include "collectors/routes/watch.h"

/* `are_known` says whether the flows could follow every route. */
void loads_publish(struct watch *watch, const struct flows *flows, bool are_known,
                   struct snapshot *out);
