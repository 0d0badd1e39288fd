#include "exporter/report/verdict.h"

#include "collectors/base/moment.h"
#include "exporter/report/figures.h"

#include <math.h>

/* With less of the period watched, the absence of faults proves little. */
#define LEAST_WATCHED_RATIO 0.5

/* Nor does it prove much about the period's end, if nobody has looked for this long. */
#define MOST_UNWATCHED_SECONDS_AT_END 3600

static bool ends_unwatched(json_t *model)
{
    json_t *spans = json_object_get(json_object_get(model, "unwatched"), "spans");
    json_t *last = json_array_get(spans, json_array_size(spans) - 1);

    return json_equal(json_object_get(last, "until"), json_object_get(model, "until")) &&
           figure_in(last, "seconds") >= MOST_UNWATCHED_SECONDS_AT_END;
}

static void put_faults(json_t *model, json_t *faults, struct buf *out)
{
    uint64_t critical = count_in(faults, "critical");
    uint64_t open = critical + count_in(faults, "warning");
    const char *when =
        ends_unwatched(model) ? "when ibwatch last watched" : "at the end of the period";

    if (!open) {
        buf_printf(out, "No fault was open %s", when);
        return;
    }
    buf_printf(out, "%s %s open %s", text_of_count(open).text,
               open == 1 ? "fault was" : "faults were", when);
    if (critical)
        buf_printf(out, " (%s critical)", text_of_count(critical).text);
}

json_t *verdict_json(json_t *model)
{
    json_t *availability = json_object_get(model, "availability");
    json_t *faults = json_object_get(model, "open_faults");
    uint64_t flaps = count_in(json_object_get(model, "flaps"), "total");
    double ratio = figure_in(availability, "ratio");
    double watched = figure_in(availability, "watched_seconds");
    double unwatched = figure_in(json_object_get(model, "unwatched"), "seconds");
    bool is_known = !isnan(ratio) && !ends_unwatched(model) &&
                    watched >= LEAST_WATCHED_RATIO * (watched + unwatched);
    const char *status = count_in(faults, "critical")  ? "critical"
                         : count_in(faults, "warning") ? "warning"
                         : is_known                    ? "ok"
                                                       : "unknown";
    struct buf sentence = {0};

    if (isnan(ratio)) {
        if (count_in(faults, "critical") || count_in(faults, "warning"))
            put_faults(model, faults, &sentence);
        buf_printf(&sentence, "%s is unknown, because ibwatch watched no cable in this period.",
                   sentence.length ? ", and availability" : "The network's health");
    } else {
        put_faults(model, faults, &sentence);
        buf_printf(&sentence, "%s the cables were up for %s of the watched time",
                   unwatched >= 1 ? "," : ", and", text_of_availability(ratio).text);
        if (flaps)
            buf_printf(&sentence, " with %s flap%s", text_of_count(flaps).text,
                       flaps == 1 ? "" : "s");
        if (unwatched >= 1)
            buf_printf(&sentence, ", and ibwatch was not watching for %s",
                       text_of_seconds(unwatched).text);
        buf_put_char(&sentence, '.');
    }

    json_t *verdict = json_pack("{ss ss}", "status", status, "summary", buf_str(&sentence));
    buf_fini(&sentence);
    return verdict;
}
