/* The page's sections that rank cables. */
#include "collectors/base/json.h"
#include "exporter/report/sections.h"

#include <math.h>
#include <stdio.h>

struct trend_words {
    char text[64];
};

static struct short_text text_of_light(double watts)
{
    struct short_text out;

    snprintf(out.text, sizeof(out.text), "%.1f", 10 * log10(fmax(watts, LEAST_WATTS) * 1000));
    return out;
}

static struct short_text text_of_raw_ratio(double ratio)
{
    struct short_text out = {"0"};

    if (ratio > 0)
        snprintf(out.text, sizeof(out.text), "%.0e", ratio);
    return out;
}

/* The first reading and the last. Copper has no light. */
static struct trend_words words_of_trend(struct trend_plot trend,
                                         struct short_text (*text_of)(double figure))
{
    struct trend_words words = {"no reading"};
    double first = NAN;
    double last = NAN;
    json_t *day;
    size_t i;

    json_array_foreach(trend.days, i, day) {
        last = isnan(figure_in(day, trend.field)) ? last : figure_in(day, trend.field);
        first = isnan(first) ? last : first;
    }
    if (isnan(first))
        return words;
    if (strcmp(text_of(first).text, text_of(last).text) == 0)
        COPY_TEXT(words.text, text_of(last).text);
    else
        snprintf(words.text, sizeof(words.text), "%s to %s", text_of(first).text,
                 text_of(last).text);
    return words;
}

/* The figure does not say which of two modules has become worse. */
static const char *tone_of(json_t *cable, const char *worsening)
{
    return figure_in(cable, worsening) > 0 &&
                   json_array_size(json_object_get(cable, "modules")) == 1
               ? "warning"
               : NULL;
}

/* A link with two transceivers has a second row for the second. */
static void put_worst(struct page *page, json_t *cable)
{
    json_t *modules = json_object_get(cable, "modules");
    const struct short_text figures[] = {text_of_count(count_in(cable, "flaps")),
                                         text_of_seconds(figure_in(cable, "down_seconds")),
                                         text_of_count(count_in(cable, "errors"))};

    for (size_t i = 0; i < MAX(json_array_size(modules), 1); i++) {
        json_t *module = json_array_get(modules, i);
        json_t *days = json_object_get(module, "days");
        const struct trend_plot light = {days, "receive_watts", LEAST_WATTS, 0.3};
        const struct trend_plot raw = {days, "raw_ratio", LEAST_RAW_RATIO, 2};
        bool is_removed = json_is_true(json_object_get(cable, "removed"));

        page_row(page, (struct cell[MOST_CELLS]){
                           {i ? "The same link's other module" : json_text(cable, "link"),
                            .note = is_removed && !i ? "since replaced, moved or retired" : NULL},
                           {.text = module ? json_text(module, "serial") : "not read"},
                           {.text = i ? "" : figures[0].text},
                           {.text = i ? "" : figures[1].text},
                           {.text = i ? "" : figures[2].text},
                           {words_of_trend(light, text_of_light).text,
                            .tone = tone_of(cable, "light_lost_db"), .trend = light},
                           {words_of_trend(raw, text_of_raw_ratio).text,
                            .tone = tone_of(cable, "raw_ratio_decades"), .trend = raw}});
    }
}

void section_worst_cables(struct page *page, json_t *worst)
{
    static const struct page_column columns[] = {
        {"Cable", COLUMN_WORDS},           {"Serial", COLUMN_BRIEF},
        {"Flaps", COLUMN_FIGURE},          {"Down", COLUMN_FIGURE},
        {"Errors", COLUMN_FIGURE},         {"Light (dBm)", COLUMN_BRIEF},
        {"Raw error ratio", COLUMN_BRIEF}, {0}};

    if (count_in(worst, "count"))
        page_say(page, "The worst cable comes first. Falling light and a rising raw error ratio "
                       "are signs that a cable is wearing out.");
    else
        page_say(page, "The journal records no trouble with any cable.");
    page_table(page, columns, json_object_get(worst, "cables"), put_worst);
    page_say_cut(page, worst, "cables", "worst");
}

static void put_flapping(struct page *page, json_t *cable)
{
    json_t *cables = json_object_get(json_object_get(page->model, "flaps"), "cables");
    double most = figure_in(json_array_get(cables, 0), "flaps");

    page_row(page, (struct cell[MOST_CELLS]){{.text = json_text(cable, "link")},
                                             {text_of_count(count_in(cable, "flaps")).text,
                                              .bar = figure_in(cable, "flaps") / most},
                                             {.text = text_of_minute(cable, "last").text}});
}

void section_flaps(struct page *page, json_t *flaps)
{
    static const struct page_column columns[] = {
        {"Cable", COLUMN_WORDS}, {"Flaps", COLUMN_BAR}, {"Last flap", COLUMN_BRIEF}, {0}};
    uint64_t total = count_in(flaps, "total");
    uint64_t cables = count_in(flaps, "count");

    if (!total) {
        page_say(page, "The journal records no flap.");
        return;
    }
    page_say(page,
             "The journal records %s flap%s on %s cable%s. A cable flaps each time that it goes "
             "down, unless a whole switch is lost.",
             text_of_count(total).text, total == 1 ? "" : "s", text_of_count(cables).text,
             cables == 1 ? "" : "s");
    if (page->style->plot_flaps)
        page->style->plot_flaps(page->out, page->model);
    page_table(page, columns, json_object_get(flaps, "cables"), put_flapping);
    page_say_cut(page, flaps, "cables", "worst");
}

static void put_congested(struct page *page, json_t *cable)
{
    double mean = figure_in(cable, "mean_ratio");
    double peak = figure_in(cable, "peak_ratio");

    page_row(page,
             (struct cell[MOST_CELLS]){{.text = json_text(cable, "link")},
                                       {text_of_share(mean).text, .bar = mean},
                                       {text_of_share(peak).text, .bar = peak},
                                       {.text = text_of_count(count_in(cable, "discards")).text}});
}

void section_congestion(struct page *page, json_t *congestion)
{
    static const struct page_column columns[] = {{"Link", COLUMN_WORDS},
                                                 {"Lost on average", COLUMN_BAR},
                                                 {"Lost at the peak", COLUMN_BAR},
                                                 {"Discarded packets", COLUMN_FIGURE},
                                                 {0}};

    if (count_in(congestion, "count"))
        page_say(page, "Each share is the part of the link's capacity that was lost to waiting.");
    else
        page_say(page, "The journal records no congestion.");
    page_table(page, columns, json_object_get(congestion, "cables"), put_congested);
    page_say_cut(page, congestion, "cables", "most congested");
}
