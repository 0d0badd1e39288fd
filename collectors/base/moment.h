/* Times of day and spans of time, as people type and read them. */
#pragma once

#include "collectors/base/text.h"

#define MOMENT_FORMS "a time such as 2h, 7d, 02:00, 2026-03-14 02:00 or 2026-03-14T02:00:00Z"

/* A duration means that long before `now_ms`, and a time of day means the latest such. A time
 * without an offset is local. */
MUST_CHECK bool parse_moment(const char *text, uint64_t now_ms, uint64_t *wall_ms);

/* "2026-03-14 02:00:07", in local time. */
struct short_text text_of_moment(uint64_t wall_ms);

/* "4 s", "12 min", "3 h 5 min" or "2 d 4 h". */
struct short_text text_of_span(uint64_t span_ms);

/* "10,240". */
struct short_text text_of_count(uint64_t count);
