/* When a baseline forgets what has gone.
 *
 * The wait has to span restarts, so it is kept on the wall clock, in seconds since 1970. A step of
 * that clock must forget nothing. */
#pragma once

#include "collectors/base/text.h"

/* Starts zeroed. */
struct ageing {
    uint64_t now;
    int64_t step_s;    /* how far the wall clock had jumped at the last tick; mostly 0 */
    int64_t offset_ms; /* of the wall clock from the monotonic one */
    bool has_ticked;
};

/* Before each reading or sweep. Returns whether the wall clock has stepped: each time that the
 * baseline holds must then go through ageing_follow_step(), before a file is loaded. */
bool ageing_tick(struct ageing *ageing, uint64_t wall_ms, uint64_t monotonic_ms);

/* Moves a time by the last tick's step, and sets `changed` if it has moved. 0 stays 0. */
void ageing_follow_step(const struct ageing *ageing, uint64_t *time, bool *changed);

/* Notes that a thing is gone, and sets `changed` if that is news. By itself, this is for what is
 * never forgotten. */
void ageing_note_gone(const struct ageing *ageing, uint64_t *gone_since, bool *changed);

/* Notes the same, and returns whether it is time to forget the thing. */
bool ageing_is_due(const struct ageing *ageing, uint64_t *gone_since, uint64_t forget_after_ms,
                   bool *changed);

/* How long it has been gone, for the log: "30 days". */
struct short_text ageing_text(const struct ageing *ageing, uint64_t gone_since);
