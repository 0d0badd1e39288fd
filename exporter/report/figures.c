#include "exporter/report/figures.h"

#include "collectors/base/json.h"
#include "collectors/base/moment.h"

#include <math.h>
#include <stdio.h>

#define LARGEST_COUNT 1e18

json_t *json_of_figure(double figure)
{
    return isfinite(figure) ? json_real(figure) : json_null();
}

json_t *json_of_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *json_of_seconds(uint64_t span_ms)
{
    return json_real((double)span_ms / SECOND_MS);
}

uint64_t count_of_figure(double figure)
{
    return figure > 0 ? (uint64_t)round(fmin(figure, LARGEST_COUNT)) : 0;
}

double figure_in(json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

uint64_t count_in(json_t *object, const char *name)
{
    return (uint64_t)json_integer_value(json_object_get(object, name));
}

uint64_t moment_in(json_t *object, const char *name)
{
    uint64_t time_ms;

    return parse_moment(json_text(object, name), 0, &time_ms) ? time_ms : 0;
}

struct short_text text_of_availability(double ratio)
{
    struct short_text out = {"unknown"};

    if (ratio >= 1)
        COPY_TEXT(out.text, "100%");
    else if (ratio >= 0)
        snprintf(out.text, sizeof(out.text), "%.3f%%", fmin(100 * ratio, 99.999));
    return out;
}

struct short_text text_of_share(double ratio)
{
    struct short_text out = {"unknown"};

    if (ratio > 0 && ratio < 0.001)
        COPY_TEXT(out.text, "under 0.1%");
    else if (ratio >= 1)
        COPY_TEXT(out.text, "100%");
    else if (ratio >= 0)
        snprintf(out.text, sizeof(out.text), "%.1f%%", fmin(100 * ratio, 99.9));
    return out;
}

struct short_text text_of_seconds(double seconds)
{
    return seconds > 0 ? text_of_span(count_of_figure(seconds * SECOND_MS))
                       : (struct short_text){"none"};
}
