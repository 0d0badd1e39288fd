/* A file, with those that are chained to it, in words and as JSON. */
#include "alerts/alert.h"
#include "collectors/base/json.h"
#include "collectors/base/moment.h"
#include "exporter/explain/inquiry.h"
#include "exporter/report/figures.h"

enum { MOST_PLACES = 16 };

static size_t count_places(const struct case_file *file)
{
    size_t count = 0;

    for (; file; file = file->next)
        count++;
    return count;
}

static void put_places(const struct case_file *file, struct buf *out)
{
    spots_put_words(file->telling.place.ends, out);
    if (file->next)
        buf_printf(out, " and %s more", text_of_count(count_places(file->next)).text);
}

/* The journal's sentence for a crowd is mostly about other places. */
static void put_own_words(const struct case_file *file, struct buf *out)
{
    static const char *const deeds[EVENT_KINDS] = {
        [EVENT_LINK_DOWN] = "went down",
        [EVENT_LINK_FLAP] = "went down and came back",
        [EVENT_RATE_CHANGED] = "changed the rate",
        [EVENT_ERRORS] = "had errors",
        [EVENT_CONGESTION] = "discarded packets",
        [EVENT_CABLING_CHANGED] = "got other cabling",
        [EVENT_REPLACED] = "got other hardware",
        [EVENT_SWITCH_RESTARTED] = "restarted",
        [EVENT_FIRMWARE_CHANGED] = "got other firmware",
    };
    const struct clue *clue = &file->telling;

    put_places(file, out);
    if (clue->rule)
        buf_printf(out, "%s the alert %s", out->length ? " had" : "the fabric had",
                   clue->rule->name);
    else if (deeds[clue->kind])
        buf_printf(out, " %s",
                   clue->span.since_ms || clue->kind != EVENT_LINK_DOWN ? deeds[clue->kind]
                                                                        : "had gone down");
}

static bool begins_with_place(const char *summary, const struct clue *clue)
{
    struct buf words = {0};

    spots_put_words(clue->place.ends, &words);
    buf_put_str(&words, " ");

    bool begins = strncmp(summary, words.data, words.length) == 0;
    buf_fini(&words);
    return begins;
}

static void put_event(const struct case_file *file, const struct scanned *event, json_t *details,
                      struct buf *out)
{
    const struct clue *clue = &file->telling;
    const char *after_lead = strstr(event->summary, ": "); /* "LinkDown (warning) fired: " */

    if (clue->kind == EVENT_RATE_CHANGED && !clue->span.since_ms) {
        put_places(file, out);
        buf_printf(out, " ran at %s before it became faster",
                   *json_text(details, "from") ? json_text(details, "from") : "a lower rate");
        return;
    }
    if (json_object_get(details, "count") ||
        (clue->kind == EVENT_LINK_DOWN && !clue->span.since_ms)) {
        put_own_words(file, out);
        return;
    }
    if (json_object_get(details, "stalls") && !begins_with_place(event->summary, clue) &&
        (file->next || json_array_size(json_object_get(details, "stalls")) > 1)) {
        put_places(file, out);
        buf_put_str(out, file->next ? " were in a jam: " : " was in a jam: ");
    }
    buf_put_str(out, clue->rule && after_lead ? after_lead + 2 : event->summary);
}

static void put_afterword(const struct case_file *file, struct buf *out)
{
    if (rule_bearing(file->telling.rule) == BEARING_ECHO)
        buf_put_str(out, ", but not within the period");
    else if (file->events > 1)
        buf_printf(out, " (one of %s such events)", text_of_count(file->events).text);
}

static json_t *place_json(const struct spot *ends)
{
    json_t *place = spots_json(ends);

    if (!ends->port)
        json_object_del(place, "port");
    return place;
}

static void add_times(const struct case_file *file, uint64_t since_ms, json_t *finding)
{
    struct span span = file->span;

    for (; file; file = file->next)
        span = (struct span){MIN(span.since_ms, file->span.since_ms),
                             MAX(span.until_ms, file->span.until_ms)};
    json_object_set_new(finding, "time", json_of_time(span.since_ms ? span.since_ms : since_ms));
    if (!span.since_ms)
        json_object_set_new(finding, "earlier", json_true());
    if (span.until_ms == UNENDED)
        json_object_set_new(finding, "ongoing", json_true());
    else if (span_ms(span))
        json_object_set_new(finding, "end", json_of_time(span.until_ms));
}

json_t *finding_json(const struct inquiry *inquiry, const struct case_file *file)
{
    const struct clue *clue = &file->telling;
    json_t *places = json_array();
    json_t *details = NULL;
    struct buf summary = {0};
    struct scanned event;

    if (clue->summary) {
        buf_put_str(&summary, clue->summary);
    } else if (!clue->event_id) {
        put_places(file, &summary);
        buf_put_str(&summary, strcmp(clue->rule->name, "LinkDown") == 0
                                  ? " is down"
                                  : " runs below its expected rate");
    } else if (scan_next(&inquiry->scan, scan_begin_at(&inquiry->scan, clue->event_id), &event)) {
        details = json_parse_stored(event.details);
        put_event(file, &event, details, &summary);
    }
    put_afterword(file, &summary);
    for (const struct case_file *at = file; at && json_array_size(places) < MOST_PLACES;
         at = at->next)
        if (at->telling.place.ends->name)
            json_array_append_new(places, place_json(at->telling.place.ends));

    json_t *finding =
        json_pack("{so ss ss ss so so sO*}", "summary", json_of_printable(buf_str(&summary)),
                  "severity", severity_name(file->severity), "kind", event_kind_names[clue->kind],
                  "use", use_name(clue->use), "count", json_of_count(MAX(file->events, 1)),
                  "places", places, "root", json_object_get(details, "root"));
    add_times(file, inquiry->period.span.since_ms, finding);
    if (clue->rule)
        json_object_set_new(finding, "alert", json_sprintf(RULE_PREFIX "%s", clue->rule->name));
    json_decref(details);
    buf_fini(&summary);
    return finding;
}
