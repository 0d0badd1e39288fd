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
