#include "exporter/report/plots.h"

#include "collectors/base/moment.h"
#include "exporter/report/figures.h"

#include <math.h>

enum {
    WIDTH = 720,
    TALLEST_COLUMN = 70,
    LINE_HEIGHT = 15,
    LABEL_WIDTH = 64,
    TREND_WIDTH = 84,
    TREND_HEIGHT = 22,
    TREND_MARGIN = 3,
};

struct column_plot {
    const char *caption;
    const char *field; /* of an interval */
    struct short_text (*text_of)(double figure);
    bool shows_availability;
};

static json_t *intervals_of(json_t *model)
{
    return json_object_get(json_object_get(model, "availability"), "intervals");
}

static struct short_text label_of(json_t *model, json_t *interval)
{
    bool is_hourly = moment_in(model, "until") - moment_in(model, "since") <= 2 * DAY_MS;
    time_t seconds = (time_t)(moment_in(interval, "since") / SECOND_MS);
    struct short_text out = {""};
    struct tm parts;

    if (localtime_r(&seconds, &parts))
        strftime(out.text, sizeof(out.text), is_hourly ? "%a %H:%M" : "%a %d %b", &parts);
    return out;
}

static void put_text(struct buf *out, const char *class, double x, double y, const char *text)
{
    buf_printf(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>", class, x, y, text);
}

static void put_box(struct buf *out, const char *class, double x, double y, double width,
                    double height)
{
    buf_printf(out, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>",
               class, x, y, width, height);
}

static void begin_plot(struct buf *out, const char *caption, int height)
{
    buf_printf(out,
               "<figure><figcaption>%s</figcaption>"
               "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">",
               caption, WIDTH, height, caption);
}

/* A label near the edge moves inwards. */
static double within_plot(double x)
{
    return fmin(fmax(x, LABEL_WIDTH / 2.0), WIDTH - LABEL_WIDTH / 2.0);
}

static void plot_columns(struct buf *out, json_t *model, struct column_plot plot)
{
    json_t *intervals = intervals_of(model);
    double step = WIDTH / (double)MAX(json_array_size(intervals), 1);
    double width = fmin(0.7 * step, LABEL_WIDTH);
    size_t labelled_every = (size_t)ceil((LABEL_WIDTH + 16) / step);
    const int base = LINE_HEIGHT + TALLEST_COLUMN;
    bool shows_availability = plot.shows_availability && labelled_every == 1;
    double most = 0;
    size_t tallest = 0;
    json_t *interval;
    size_t i;

    json_array_foreach(intervals, i, interval) {
        tallest = figure_in(interval, plot.field) > most ? i : tallest;
        most = fmax(most, figure_in(interval, plot.field));
    }
    begin_plot(out, plot.caption, base + (1 + shows_availability) * LINE_HEIGHT + 5);
    json_array_foreach(intervals, i, interval) {
        double figure = figure_in(interval, plot.field);
        double ratio = figure_in(interval, "ratio");
        double height = figure > 0 ? fmax(TALLEST_COLUMN * figure / most, 1.5) : 0;
        double middle = ((double)i + 0.5) * step;

        if (isnan(ratio))
            put_box(out, "unseen", middle - width / 2, LINE_HEIGHT, width, TALLEST_COLUMN);
        put_box(out, "column", middle - width / 2, base - height, width, height);
        if (figure > 0 && (labelled_every == 1 || i == tallest))
            put_text(out, "figure", within_plot(middle), base - height - 4,
                     plot.text_of(figure).text);
        if (i % labelled_every == labelled_every / 2)
            put_text(out, "label", within_plot(middle), base + LINE_HEIGHT,
                     label_of(model, interval).text);
        if (shows_availability)
            put_text(out, "figure", middle, base + 2 * LINE_HEIGHT,
                     text_of_availability(ratio).text);
    }
    put_box(out, "axis", 0, base, WIDTH, 1);
    buf_put_str(out, "</svg></figure>\n");
}

void plot_outages(struct buf *out, json_t *model)
{
    plot_columns(out, model,
                 (struct column_plot){"Each column adds up the cables&#39; outages. A hollow "
                                      "column was not watched.",
                                      "down_seconds", text_of_seconds, true});
}

static struct short_text text_of_flaps(double flaps)
{
    return text_of_count(count_of_figure(flaps));
}

void plot_flaps(struct buf *out, json_t *model)
{
    plot_columns(
        out, model,
        (struct column_plot){"Each column counts the flaps.", "flaps", text_of_flaps, false});
}

static double x_of(json_t *model, json_t *object, const char *name)
{
    double since = (double)moment_in(model, "since");

    return WIDTH * ((double)moment_in(object, name) - since) /
           fmax((double)moment_in(model, "until") - since, 1);
}

void plot_watching(struct buf *out, json_t *model)
{
    double free_from = 0;
    json_t *item;
    size_t i;

    begin_plot(out, "The dark parts of the period were not watched.", 2 * LINE_HEIGHT + 5);
    put_box(out, "watched", 0, 0, WIDTH, LINE_HEIGHT);
    json_array_foreach(json_object_get(json_object_get(model, "unwatched"), "spans"), i, item) {
        double x = fmin(x_of(model, item, "since"), WIDTH - 1.5);

        put_box(out, "lapse", x, 0, fmax(x_of(model, item, "until") - x, 1.5), LINE_HEIGHT);
    }
    json_array_foreach(intervals_of(model), i, item) {
        double x = x_of(model, item, "since");

        if (!i || x < free_from || x + LABEL_WIDTH > WIDTH)
            continue;
        put_box(out, "axis", x, LINE_HEIGHT, 1, LINE_HEIGHT);
        put_text(out, "label after", x + 4, 2 * LINE_HEIGHT - 1, label_of(model, item).text);
        free_from = x + LABEL_WIDTH + 16;
    }
    buf_put_str(out, "</svg></figure>\n");
}

static double level_of(struct trend_plot trend, json_t *day)
{
    double figure = figure_in(day, trend.field);

    return isnan(figure) ? NAN : log10(fmax(figure, trend.least));
}

void plot_trend(struct buf *out, struct trend_plot trend)
{
    double low = NAN, high = NAN, first = NAN, last = NAN;
    json_t *day;
    size_t i;

    json_array_foreach(trend.days, i, day) {
        if (isnan(level_of(trend, day)))
            continue;
        low = fmin(low, level_of(trend, day));
        high = fmax(high, level_of(trend, day));
        last = (double)moment_in(day, "since");
        first = fmin(first, last);
    }
    if (!(last > first))
        return;

    double scale = (TREND_HEIGHT - 2 * TREND_MARGIN) / fmax(high - low, trend.decades);
    buf_printf(out,
               "<svg class=\"trend\" width=\"%d\" height=\"%d\" aria-hidden=\"true\">"
               "<polyline points=\"",
               TREND_WIDTH, TREND_HEIGHT);
    json_array_foreach(trend.days, i, day) {
        if (!isnan(level_of(trend, day)))
            buf_printf(out, "%.1f,%.1f ",
                       1 + (TREND_WIDTH - 2) * ((double)moment_in(day, "since") - first) /
                               (last - first),
                       TREND_HEIGHT / 2.0 - scale * (level_of(trend, day) - (low + high) / 2));
    }
    buf_put_str(out, "\"/></svg>");
}
