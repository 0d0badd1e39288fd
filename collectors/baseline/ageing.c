#include "collectors/baseline/ageing.h"

#include "collectors/base/clock.h"

#include <inttypes.h>
#include <stdio.h>

bool ageing_tick(struct ageing *ageing, uint64_t wall_ms, uint64_t monotonic_ms)
{
    int64_t offset_ms = (int64_t)(wall_ms - monotonic_ms);

    if (!ageing->has_ticked)
        ageing->offset_ms = offset_ms;
    ageing->has_ticked = true;
    ageing->now = MAX(wall_ms / SECOND_MS, 1);
    /* What is left of a second stays, and counts towards the next step. */
    ageing->step_s = (offset_ms - ageing->offset_ms) / (int64_t)SECOND_MS;
    ageing->offset_ms += ageing->step_s * (int64_t)SECOND_MS;
    return ageing->step_s != 0;
}

void ageing_follow_step(const struct ageing *ageing, uint64_t *time, bool *changed)
{
    if (!*time || !ageing->step_s)
        return;
    if (ageing->step_s < 0 && *time <= (uint64_t)-ageing->step_s)
        *time = 1;
    else
        *time = MIN(*time + (uint64_t)ageing->step_s, ageing->now);
    *changed = true;
}

static void start_wait(const struct ageing *ageing, uint64_t *gone_since, bool *changed)
{
    *gone_since = ageing->now;
    *changed = true;
}

void ageing_note_gone(const struct ageing *ageing, uint64_t *gone_since, bool *changed)
{
    /* A clock that was set back must not make the wait longer. */
    if (!*gone_since || *gone_since > ageing->now)
        start_wait(ageing, gone_since, changed);
}

bool ageing_is_due(const struct ageing *ageing, uint64_t *gone_since, uint64_t forget_after_ms,
                   bool *changed)
{
    uint64_t wait_s = MAX(forget_after_ms / SECOND_MS, 1);

    ageing_note_gone(ageing, gone_since, changed);
    /* The clock may have been set while ibwatch was stopped, so such an age is no evidence. */
    if (ageing->now - *gone_since > wait_s + MAX(wait_s, DAY_MS / SECOND_MS))
        start_wait(ageing, gone_since, changed);
    return ageing->now - *gone_since >= wait_s;
}

struct short_text ageing_text(const struct ageing *ageing, uint64_t gone_since)
{
    static const struct unit {
        const char *name;
        uint64_t seconds;
    } units[] = {{"day", 86400}, {"hour", 3600}, {"minute", 60}, {"second", 1}};
    uint64_t seconds = ageing->now - MIN(gone_since, ageing->now);
    const struct unit *unit = units;
    struct short_text out;

    while (unit->seconds > 1 && seconds < 2 * unit->seconds)
        unit++;
    snprintf(out.text, sizeof(out.text), "%" PRIu32 " %s%s", (uint32_t)(seconds / unit->seconds),
             unit->name, seconds == 1 ? "" : "s");
    return out;
}
