/* A root of congestion and all the links that it holds up are one episode, which is called a jam.
 * The root's link is the event's first place. */
#pragma once

#include "alerts/journal/look.h"
#include "collectors/schema/congestion.h"

#define EPISODE_QUIET_MS (15 * MINUTE_MS)

/* Congestion can last for weeks and has no checkpoint, so it is not written after each sweep. */
#define CONGESTION_PAUSE_MS MINUTE_MS

struct jams *jams_new(void);
void jams_free(struct jams *jams);

/* Counts a port's stalled share towards the jam of its root. Ports without a root share one jam. */
void jams_add(struct jams *jams, const struct look *look, const struct place *end,
              const struct blame *blame, uint64_t elapsed_ms);

/* Writes those that are due, and ends those that have been quiet for long by that time. */
void jams_deliver(struct jams *jams, uint64_t now_ms, struct journal_batch *batch);
