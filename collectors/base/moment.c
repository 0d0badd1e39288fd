#include "collectors/base/moment.h"

#include "collectors/base/clock.h"
#include "collectors/base/parse.h"

#include <stdio.h>

/* Reads HH:MM, and the seconds if there are any. Returns what follows, or NULL. */
static const char *take_time_of_day(const char *text, struct tm *parts, uint64_t *extra_ms)
{
    text = strptime(text, "%H:%M", parts);
    if (!text || *text != ':')
        return text;
    text++;
    return parse_thousandths(&text, extra_ms) && *extra_ms < 61 * SECOND_MS
               ? text + strspn(text, "0123456789")
               : NULL;
}

static time_t local_seconds(struct tm parts)
{
    parts.tm_isdst = -1;
    return mktime(&parts);
}

static bool parse_time_of_day(const char *text, uint64_t now_ms, uint64_t *wall_ms)
{
    time_t now = (time_t)(now_ms / SECOND_MS);
    uint64_t extra_ms = 0;
    struct tm parts;

    localtime_r(&now, &parts);
    parts.tm_sec = 0;
    text = take_time_of_day(text, &parts, &extra_ms);
    if (!text || *text)
        return false;
    parts.tm_mday -= local_seconds(parts) + (time_t)(extra_ms / SECOND_MS) > now;
    *wall_ms = (uint64_t)MAX(local_seconds(parts), 0) * SECOND_MS + extra_ms;
    return true;
}

static bool is_in_calendar(struct tm parts)
{
    int day = parts.tm_mday;

    return timegm(&parts) >= 0 && parts.tm_mday == day;
}

static bool parse_date(const char *text, uint64_t *wall_ms)
{
    struct tm parts = {0};
    uint64_t extra_ms = 0;

    text = strptime(text, "%Y-%m-%d", &parts);
    if (text && *text && strchr("Tt ", *text))
        text = take_time_of_day(text + 1, &parts, &extra_ms);
    if (!text || !is_in_calendar(parts))
        return false;

    time_t seconds = local_seconds(parts);
    if (*text) {
        text = *text == 'z' ? text + 1 : strptime(text, "%z", &parts);
        seconds = -parts.tm_gmtoff;
        seconds += timegm(&parts);
    }
    if (!text || *text)
        return false;
    *wall_ms = (uint64_t)MAX(seconds, 0) * SECOND_MS + extra_ms;
    return true;
}

bool parse_moment(const char *text, uint64_t now_ms, uint64_t *wall_ms)
{
    uint64_t ago_ms;

    if (!parse_duration(text, &ago_ms))
        return parse_time_of_day(text, now_ms, wall_ms) || parse_date(text, wall_ms);
    *wall_ms = now_ms - MIN(ago_ms, now_ms);
    return true;
}

struct short_text text_of_moment(uint64_t wall_ms)
{
    time_t seconds = (time_t)(wall_ms / SECOND_MS);
    struct short_text out = {""};
    struct tm parts;

    if (!localtime_r(&seconds, &parts) || !strftime(out.text, sizeof(out.text), "%F %T", &parts))
        COPY_TEXT(out.text, "?");
    return out;
}

struct short_text text_of_span(uint64_t span_ms)
{
    static const struct {
        uint64_t ms;
        const char *name;
    } units[] = {{DAY_MS, "d"}, {HOUR_MS, "h"}, {MINUTE_MS, "min"}, {SECOND_MS, "s"}};
    struct short_text out;
    size_t i = 0;

    span_ms = MIN(MAX(span_ms, SECOND_MS), 99999 * DAY_MS);
    while (span_ms < units[i].ms)
        i++;

    int length = snprintf(out.text, sizeof(out.text), "%u %s", (unsigned)(span_ms / units[i].ms),
                          units[i].name);
    if (i + 1 < COUNT_OF(units) && span_ms % units[i].ms >= units[i + 1].ms)
        snprintf(out.text + length, sizeof(out.text) - (size_t)length, " %u %s",
                 (unsigned)(span_ms % units[i].ms / units[i + 1].ms), units[i + 1].name);
    return out;
}

struct short_text text_of_count(uint64_t count)
{
    struct short_text digits = text_of_number(count);
    struct short_text out = {""};
    size_t length = strlen(digits.text);

    /* A count of that many digits leaves no room for commas. */
    if (length > 18)
        return digits;
    for (size_t from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            out.text[to++] = ',';
        out.text[to++] = digits.text[from];
    }
    return out;
}
