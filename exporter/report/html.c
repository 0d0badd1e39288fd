/* One page that needs nothing else, for the screen and for paper. */
#include "collectors/base/json.h"
#include "collectors/base/moment.h"
#include "exporter/report/figures.h"
#include "exporter/report/plots.h"

#include <math.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\""
    " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>" REPORT_TITLE "</title>\n<style>\n"
    "html { color: #1b222b; background: #fff; font: 14px/1.4 system-ui, sans-serif;\n"
    "  -webkit-print-color-adjust: exact; print-color-adjust: exact }\n"
    "body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }\n"
    "h1 { margin: 0; font-size: 1.8rem }\n"
    "h2 { margin: 2rem 0 .4rem; font-size: 1.25rem; color: #14607a; break-after: avoid }\n"
    "p { margin: .4rem 0 } h2 + p { break-after: avoid }\n"
    ".ok { --tone: #1d7549 } .info { --tone: #3c62b0 } .warning { --tone: #a35a00 }\n"
    ".critical { --tone: #c3272e } .unknown { --tone: #6b7480 }\n"
    ".verdict { margin: 1rem 0; padding: .8rem 1rem; font-size: 1.2rem; background: #f4f5f7;\n"
    "  border-left: .4rem solid var(--tone) }\n"
    ".tiles { display: flex; flex-wrap: wrap; gap: .7rem; margin: 0 }\n"
    ".tiles div { flex: 1 0 7rem; padding: .5rem .8rem; border: 1px solid #dde1e6 }\n"
    "dd { margin: 0; font-size: 1.5rem; font-weight: 600; white-space: nowrap }\n"
    "dt, th, small, figcaption { color: #5b6673; font-size: .9rem; font-weight: 400 }\n"
    ".table { margin: .6rem 0; overflow-x: auto }\n"
    "table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .3rem .5rem; border-bottom: 1px solid #dde1e6; text-align: left }\n"
    "tr, figure { break-inside: avoid } small { display: block }\n"
    "b { color: var(--tone) }\n"
    ".words { min-width: 11rem; overflow-wrap: anywhere }\n"
    ".brief, .figure, .bar { width: 1%; white-space: nowrap } .figure { text-align: right }\n"
    ".track { display: inline-block; width: 7rem; height: .7rem; margin-right: .5rem;\n"
    "  background: #eceff2 }\n"
    ".track span { display: block; height: 100%; min-width: 1px; background: #14607a }\n"
    "figure { margin: .8rem 0 } figure svg { display: block; width: 100%; margin-top: .4rem }\n"
    "text { font-size: 11px; text-anchor: middle; fill: #1b222b }\n"
    ".label { fill: #5b6673 } .after { text-anchor: start }\n"
    ".column { fill: #14607a } .axis { fill: #9aa6b3 }\n"
    ".unseen { fill: none; stroke: #9aa6b3; stroke-dasharray: 3 3 }\n"
    ".watched { fill: #cfe6db } .lapse { fill: #39424d }\n"
    ".trend { display: block; fill: none; stroke: #14607a; stroke-width: 1.5 }\n"
    "@page { margin: 15mm }\n"
    "@media print { html { font-size: 11px } body { max-width: none; margin: 0; padding: 0 }\n"
    "  .table { overflow: visible } }\n"
    "</style>\n</head>\n<body>\n<h1>" REPORT_TITLE "</h1>\n";

static const char *const column_classes[] = {[COLUMN_WORDS] = "words",
                                             [COLUMN_BRIEF] = "brief",
                                             [COLUMN_FIGURE] = "figure",
                                             [COLUMN_BAR] = "bar"};

static void put_escaped(struct buf *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            buf_printf(out, "&#%d;", *text);
        else
            buf_put_char(out, *text);
    }
}

static void put_element(struct buf *out, const char *tag, const char *class, const char *text)
{
    buf_printf(out, "<%s%s", tag, class ? " class=\"" : "");
    put_escaped(out, class ? class : "");
    buf_put_str(out, class ? "\">" : ">");
    put_escaped(out, text);
    buf_printf(out, "</%s>", tag);
}

static void put_heading(struct buf *out, const char *text)
{
    put_element(out, "h2", NULL, text);
    buf_put_char(out, '\n');
}

static void put_paragraph(struct buf *out, const char *text)
{
    put_element(out, "p", NULL, text);
    buf_put_char(out, '\n');
}

static void begin_table(struct buf *out, const struct page_column *columns)
{
    buf_put_str(out, "<div class=\"table\"><table>\n<thead><tr>");
    for (; columns->title; columns++)
        put_element(out, "th", column_classes[columns->form], columns->title);
    buf_put_str(out, "</tr></thead>\n<tbody>\n");
}

static void put_row(struct buf *out, const struct page_column *columns, const struct cell *cell)
{
    buf_put_str(out, "<tr>");
    for (; columns->title; columns++, cell++) {
        buf_printf(out, "<td class=\"%s\">", column_classes[columns->form]);
        plot_trend(out, cell->trend);
        if (cell->bar > 0)
            buf_printf(out, "<span class=\"track\"><span style=\"width: %.1f%%\"></span></span>",
                       100 * fmin(cell->bar, 1));
        if (cell->tone)
            put_element(out, "b", cell->tone, cell->text);
        else
            put_escaped(out, cell->text);
        if (cell->note)
            put_element(out, "small", NULL, cell->note);
        buf_put_str(out, "</td>");
    }
    buf_put_str(out, "</tr>\n");
}

static void put_tiles(json_t *model, struct buf *out)
{
    json_t *faults = json_object_get(model, "open_faults");
    const struct {
        const char *title;
        struct short_text figure;
    } tiles[] = {
        {"Availability",
         text_of_availability(figure_in(json_object_get(model, "availability"), "ratio"))},
        {"Open faults", text_of_count(count_in(faults, "critical") + count_in(faults, "warning"))},
        {"Flaps", text_of_count(count_in(json_object_get(model, "flaps"), "total"))},
        {"Changes", text_of_count(count_in(json_object_get(model, "changes"), "total"))},
        {"Not watched", text_of_seconds(figure_in(json_object_get(model, "unwatched"), "seconds"))},
    };

    buf_put_str(out, "<dl class=\"tiles\">");
    for (size_t i = 0; i < COUNT_OF(tiles); i++)
        buf_printf(out, "<div><dt>%s</dt><dd>%s</dd></div>", tiles[i].title, tiles[i].figure.text);
    buf_put_str(out, "</dl>\n");
}

void report_put_html(json_t *model, struct buf *out)
{
    static const struct page_style style = {
        put_heading,  put_paragraph, begin_table,  put_row, "</tbody></table></div>\n",
        plot_outages, plot_flaps,    plot_watching};
    json_t *verdict = json_object_get(model, "verdict");
    struct buf period = {0};

    buf_put_str(out, head);
    page_put_period(model, &period);
    put_paragraph(out, buf_str(&period));
    buf_fini(&period);
    buf_printf(out, "<p class=\"verdict %s\">", json_text(verdict, "status"));
    put_escaped(out, json_text(verdict, "summary"));
    buf_put_str(out, "</p>\n");
    /* Zeros for a period that nobody watched would look like health. */
    if (!isnan(figure_in(json_object_get(model, "availability"), "ratio")))
        put_tiles(model, out);
    page_put_sections(&style, model, out);
    buf_put_str(out, "</body>\n</html>\n");
}
