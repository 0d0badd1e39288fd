/* The page's sections, in their order. */
#include "exporter/report/sections.h"

#include "collectors/base/json.h"
#include "exporter/report/changes.h"

#include <math.h>

static void put_interval(struct page *page, json_t *interval)
{
    bool is_known = !isnan(figure_in(interval, "ratio"));

    page_row(page, (struct cell[MOST_CELLS]){
                       {.text = text_of_minute(interval, "since").text},
                       {.text = text_of_seconds(figure_in(interval, "watched_seconds")).text},
                       {.text = text_of_availability(figure_in(interval, "ratio")).text},
                       {.text = is_known ? text_of_seconds(figure_in(interval, "down_seconds")).text
                                         : ""},
                       {.text = is_known ? text_of_count(count_in(interval, "flaps")).text : ""}});
}

static void section_availability(struct page *page, json_t *availability)
{
    static const struct page_column columns[] = {
        {"From", COLUMN_BRIEF},   {"Watched", COLUMN_FIGURE},
        {"Up", COLUMN_FIGURE},    {"Cable time lost", COLUMN_FIGURE},
        {"Flaps", COLUMN_FIGURE}, {0}};
    uint64_t cables = count_in(availability, "cables");
    double down = figure_in(availability, "down_seconds");

    if (isnan(figure_in(availability, "ratio"))) {
        page_say(page, "Availability is unknown, because ibwatch watched no cable in this period.");
        return;
    }
    page_say(page, "ibwatch watched %s cable%s for %s. Availability was %s%s%s.",
             text_of_count(cables).text, cables == 1 ? "" : "s",
             text_of_seconds(figure_in(availability, "watched_seconds")).text,
             text_of_availability(figure_in(availability, "ratio")).text,
             down > 0 ? ", and the cables' outages add up to " : "",
             down > 0 ? text_of_seconds(down).text : "");
    if (page->style->plot_outages)
        page->style->plot_outages(page->out, page->model);
    else
        page_table(page, columns, json_object_get(availability, "intervals"), put_interval);
}

static void put_fault(struct page *page, json_t *fault)
{
    const char *alert = json_text(fault, "alert");
    const char *brief = text_after(alert, "InfiniBand");

    page_row(page, (struct cell[MOST_CELLS]){
                       {json_text(fault, "severity"), .tone = json_text(fault, "severity")},
                       {.text = text_of_minute(fault, "since").text},
                       {.text = brief ? brief : alert},
                       {.text = json_text(fault, "summary")}});
}

static void section_faults(struct page *page, json_t *faults)
{
    static const struct page_column columns[] = {{"Severity", COLUMN_BRIEF},
                                                 {"Since", COLUMN_BRIEF},
                                                 {"Alert", COLUMN_BRIEF},
                                                 {"What is wrong", COLUMN_WORDS},
                                                 {0}};

    if (!count_in(faults, "count"))
        page_say(page, "No alert is recorded as firing at the end of the period.");
    else if (count_in(faults, "info"))
        page_say(page, "An alert of the severity info is listed, but is not counted as a fault.");
    page_table(page, columns, json_object_get(faults, "alerts"), put_fault);
    page_say_cut(page, faults, "alerts", "most severe");
}

static void put_change(struct page *page, json_t *event)
{
    page_row(page, (struct cell[MOST_CELLS]){{.text = text_of_minute(event, "time").text},
                                             {.text = changes_title(json_text(event, "kind"))},
                                             {.text = json_text(event, "summary")}});
}

static void section_changes(struct page *page, json_t *changes)
{
    static const struct page_column columns[] = {
        {"Time", COLUMN_BRIEF}, {"Change", COLUMN_BRIEF}, {"What happened", COLUMN_WORDS}, {0}};
    uint64_t total = count_in(changes, "total");
    struct buf kinds = {0};
    const char *kind;
    json_t *count;

    json_object_foreach(json_object_get(changes, "kinds"), kind, count) {
        buf_printf(&kinds, "%s%s (%s)", kinds.length ? ", " : "", changes_title(kind),
                   text_of_count((uint64_t)json_integer_value(count)).text);
    }
    if (total)
        page_say(page, "The journal records %s change%s: %s.", text_of_count(total).text,
                 total == 1 ? "" : "s", buf_str(&kinds));
    else
        page_say(page, "The journal records no change.");
    page_table(page, columns, json_object_get(changes, "events"), put_change);
    page_say_cut(page, changes, "events", "latest");
    buf_fini(&kinds);
}

static void put_version(struct page *page, json_t *version)
{
    uint64_t all = count_in(json_object_get(page->model, "firmware"), "count");
    uint64_t count = count_in(version, "count");
    struct buf names = {0};
    json_t *name;
    size_t i;

    json_array_foreach(json_object_get(version, "nodes"), i, name)
        buf_printf(&names, "%s%s", i ? ", " : "", json_string_value(name));
    if (count > i)
        buf_printf(&names, " and %s more", text_of_count(count - i).text);
    page_row(page, (struct cell[MOST_CELLS]){
                       {.text = json_text(version, "version")},
                       {text_of_count(count).text, .bar = (double)count / (double)all},
                       {.text = buf_str(&names)}});
    buf_fini(&names);
}

static void section_firmware(struct page *page, json_t *firmware)
{
    static const struct page_column columns[] = {
        {"Version", COLUMN_BRIEF}, {"Nodes", COLUMN_BAR}, {"Which", COLUMN_WORDS}, {0}};

    if (count_in(firmware, "count"))
        page_say(page, "These are the versions that ibwatch read last. In NVIDIA's firmware, "
                       "versions with the same first number are for the same kind of chip.");
    else
        page_say(page, "No firmware version was read. The phy collector reads the versions of a "
                       "fabric's switches and adapters.");
    page_table(page, columns, json_object_get(firmware, "versions"), put_version);
}

static void put_lapse(struct page *page, json_t *lapse)
{
    static const char *const reasons[][2] = {
        {"before_journal", "The journal does not reach back so far."},
        {"stopped", "ibwatch was stopped."},
        {"killed", "ibwatch was killed, or its host went down."},
        {"gap", "The journal could not be written, and events were lost."},
        {"blind", "ibwatch was running, but could not read the fabric."},
        {"silent", "ibwatch has written nothing since, and may have been killed."},
    };
    const char *why = "";

    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        why = strcmp(reasons[i][0], json_text(lapse, "reason")) == 0 ? reasons[i][1] : why;
    page_row(page,
             (struct cell[MOST_CELLS]){{.text = text_of_minute(lapse, "since").text},
                                       {.text = text_of_minute(lapse, "until").text},
                                       {.text = text_of_seconds(figure_in(lapse, "seconds")).text},
                                       {.text = why}});
}

static void section_unwatched(struct page *page, json_t *unwatched)
{
    static const struct page_column columns[] = {{"From", COLUMN_BRIEF},
                                                 {"To", COLUMN_BRIEF},
                                                 {"Length", COLUMN_FIGURE},
                                                 {"Why", COLUMN_WORDS},
                                                 {0}};

    if (!count_in(unwatched, "count")) {
        page_say(page, "ibwatch watched the whole period.");
        return;
    }
    page_say(page, "ibwatch was not watching for %s. That time counts as neither up nor down.",
             text_of_seconds(figure_in(unwatched, "seconds")).text);
    if (page->style->plot_watching)
        page->style->plot_watching(page->out, page->model);
    page_table(page, columns, json_object_get(unwatched, "spans"), put_lapse);
    page_say_cut(page, unwatched, "spans", "longest");
}

void page_put_sections(const struct page_style *style, json_t *model, struct buf *out)
{
    static const struct {
        const char *part, *title;
        void (*put)(struct page *page, json_t *part);
    } sections[] = {
        {"availability", "Availability", section_availability},
        {"open_faults", "Open faults", section_faults},
        {"worst_cables", "Worst cables", section_worst_cables},
        {"flaps", "Flaps", section_flaps},
        {"congestion", "Most congested links", section_congestion},
        {"changes", "Changes", section_changes},
        {"firmware", "Firmware", section_firmware},
        {"unwatched", "Time not watched", section_unwatched},
    };
    struct page page = {style, model, out, NULL};

    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        style->heading(out, sections[i].title);
        sections[i].put(&page, json_object_get(model, sections[i].part));
    }
}
