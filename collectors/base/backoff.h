/* Leaves something that fails alone: for a minute, doubling up to an hour. Zeroed is ready. */
#pragma once

#include "collectors/base/clock.h"
#include "collectors/base/macros.h"

#include <stdbool.h>

struct backoff {
    uint64_t pause_ms;
    uint64_t until_ms;
};

static inline bool backoff_allows(const struct backoff *backoff, uint64_t now_ms)
{
    return now_ms >= backoff->until_ms;
}

static inline void backoff_note(struct backoff *backoff, bool failed, uint64_t now_ms)
{
    backoff->pause_ms = failed ? MIN(MAX(2 * backoff->pause_ms, MINUTE_MS), HOUR_MS) : 0;
    backoff->until_ms = now_ms + backoff->pause_ms;
}

/* For a look that is too costly for each reading, at something that settles after it has appeared:
 * often at first, and then each minute. Zeroed is due. */
struct slow_look {
    uint64_t first_ms;
    uint64_t next_ms;
};

/* Returns whether it is time to look, and then sets the next time. */
static inline bool slow_look_take(struct slow_look *look, uint64_t now_ms)
{
    if (now_ms < look->next_ms)
        return false;
    if (!look->next_ms)
        look->first_ms = now_ms;
    look->next_ms = now_ms + MIN(now_ms - look->first_ms + 1, MINUTE_MS);
    return true;
}
