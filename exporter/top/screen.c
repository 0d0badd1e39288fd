#include "exporter/top/screen.h"

#include "collectors/base/text.h"
#include "exporter/top/cell.h"

#include <math.h>
#include <stdio.h>

#define BOLD "\033[1m"
#define REVERSE "\033[7m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define PLAIN "\033[0m"

enum { STATE_WIDTH = 10, FIGURE_WIDTH = 8, NARROWEST_NAME = 12, MOST_ROOT_LINES = 3 };

/* A figure that is known to be above zero, and no more than that. */
#define SOME NAN

/* Negative if the number is unknown. */
static double number_of(json_t *object, const char *name)
{
    json_t *number = json_object_get(object, name);

    return json_is_number(number) ? json_number_value(number) : -1;
}

static double number_in(json_t *link, size_t end, const char *group, const char *name)
{
    json_t *object = json_array_get(json_object_get(link, "ends"), end);

    return number_of(group ? json_object_get(object, group) : object, name);
}

static double sum_of_ends(json_t *link, const char *group, const char *name)
{
    double one = number_in(link, 0, group, name);
    double other = number_in(link, 1, group, name);

    return one < 0 && other < 0 ? -1 : MAX(one, 0) + MAX(other, 0);
}

/* What an end sends, which the other can vouch for if it is silent. */
static double bits_from(json_t *link, size_t end)
{
    double sent = number_in(link, end, "per_second", "transmit_bytes");

    return 8 * (sent >= 0 ? sent : number_in(link, !end, "per_second", "receive_bytes"));
}

static double bits_out(json_t *link)
{
    return bits_from(link, 0);
}

static double bits_in(json_t *link)
{
    return bits_from(link, 1);
}

static double percent_used(json_t *link)
{
    double rate = json_number_value(json_object_get(link, "rate_bytes_per_second"));
    double out = bits_out(link);
    double in = bits_in(link);

    return rate > 0 && MAX(out, in) >= 0 ? (double)(uint64_t)(100 * MAX(out, in) / 8 / rate + 0.5)
                                         : -1;
}

static double error_rate(json_t *link)
{
    return sum_of_ends(link, "per_second", "errors");
}

static double error_total(json_t *link)
{
    return sum_of_ends(link, NULL, "errors");
}

static double flap_total(json_t *link)
{
    return number_of(link, "flaps");
}

/* An end whose tick has no known length can only be said to wait. A share of 0 must hold for both
 * ends, and a narrow counter at its ceiling says nothing. */
static double percent_stalled(json_t *link)
{
    double share = number_of(link, "stalled_ratio");

    for (size_t end = 0; share <= 0 && end < 2; end++) {
        double waits = number_in(link, end, "per_second", "transmit_wait_ticks");

        if (number_in(link, end, NULL, "stalled_ratio") >= 0)
            continue;
        if (waits > 0)
            return SOME;
        if (waits < 0 ||
            number_in(link, end, "counters", "transmit_wait_ticks_total") == UINT32_MAX)
            share = -1;
    }
    return 100 * share;
}

static double discard_rate(json_t *link)
{
    return sum_of_ends(link, "per_second", "transmit_discards");
}

/* On a narrow screen a figure goes, from the highest `spare` down, unless the list is sorted or
 * chosen by that figure. */
static const struct figure {
    const char *heading;
    double (*of)(json_t *link);
    uint64_t orders;
    unsigned spare;
} figures[] = {
    {"OUT b/s", bits_out, BIT(BY_THROUGHPUT), 1},
    {"IN b/s", bits_in, BIT(BY_THROUGHPUT), 1},
    {"USE %", percent_used, 0, 4},
    {"ERR/s", error_rate, BIT(BY_ERRORS), 0},
    {"ERRORS", error_total, BIT(BY_ERRORS), 2},
    {"FLAPS", flap_total, BIT(BY_FLAPS), 2},
    {"STALL %", percent_stalled, BIT(BY_CONGESTION) | BIT(BY_STALLED), 3},
    {"DROP/s", discard_rate, BIT(BY_CONGESTION), 3},
};

static struct short_text in_short(double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    struct short_text result = {"-"};
    size_t prefix = 0;

    if (isnan(value))
        return (struct short_text){"some"};
    for (; value >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        value /= 1000;
    if (value >= 0)
        snprintf(result.text, sizeof(result.text), value < 1 ? "%.2g%s" : "%.3g%s", value,
                 prefixes[prefix]);
    return result;
}

/* A daemon's word is no more to be trusted than the fabric's. */
static void put_text_of(json_t *object, const char *name, struct buf *out)
{
    const char *text = json_string_value(json_object_get(object, name));

    text_put_printable(out, text ? text : "");
}

static void put_end(json_t *link, size_t which, struct buf *out)
{
    json_t *end = json_array_get(json_object_get(link, "ends"), which);

    put_text_of(end,
                json_object_get(end, "device") ? "device"
                : json_object_get(end, "node") ? "node"
                                               : "guid",
                out);
    if (end)
        buf_printf(out, ":%lld", json_integer_value(json_object_get(end, "port")));
    else
        buf_put_char(out, '-');
}

static void put_state(json_t *link, struct buf *out)
{
    const char *state = json_string_value(json_object_get(link, "state"));
    const char *speed = json_string_value(json_object_get(link, "speed"));
    bool runs = state && speed && strcmp(state, "active") == 0;

    if (runs && strstr(speed, "DR"))
        buf_printf(out, "%lldX ", json_integer_value(json_object_get(link, "lanes")));
    put_text_of(link, runs ? "speed" : "state", out);
    if (json_is_true(json_object_get(link, "faulty")))
        buf_put_str(out, " !");
}

struct layout {
    unsigned subnet; /* 0 unless a subnet has a name */
    unsigned names[2];
    unsigned most_spare; /* of the figures that are shown */
};

static bool is_shown(const struct screen *screen, const struct layout *layout,
                     const struct figure *figure)
{
    const struct link_query *query = screen->query;
    uint64_t orders = BIT(query->order) | (query->errors_only ? BIT(BY_FLAPS) : 0);

    return figure->spare <= layout->most_spare || (figure->orders & orders);
}

static unsigned width_of(const struct screen *screen, const struct layout *layout)
{
    unsigned width = layout->names[0] + 2 + layout->names[1] + 2 + STATE_WIDTH + 2;

    width += layout->subnet ? layout->subnet + 2 : 0;
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        width += is_shown(screen, layout, &figures[i]) * FIGURE_WIDTH;
    return width;
}

static struct layout lay_out(const struct screen *screen, json_t *links)
{
    struct layout layout = {0, {NARROWEST_NAME, NARROWEST_NAME}, 4};
    struct buf name = {0};

    for (size_t i = 0; i < 2 * json_array_size(links); i++, name.length = 0) {
        put_end(json_array_get(links, i / 2), i % 2, &name);
        layout.names[i % 2] = MAX(layout.names[i % 2], cell_width(buf_str(&name)));
    }
    for (size_t i = 0; i < json_array_size(links); i++, name.length = 0) {
        put_text_of(json_array_get(links, i), "subnet_name", &name);
        if (name.length)
            layout.subnet =
                MAX(layout.subnet,
                    MIN(MAX(cell_width(buf_str(&name)), strlen("SUBNET")), NARROWEST_NAME));
    }
    buf_fini(&name);
    while (screen->width && width_of(screen, &layout) > screen->width) {
        unsigned *longer = &layout.names[layout.names[1] > layout.names[0]];

        if (*longer > 2 * NARROWEST_NAME || (!layout.most_spare && *longer > NARROWEST_NAME / 2))
            --*longer;
        else if (layout.most_spare)
            layout.most_spare--;
        else
            break;
    }
    return layout;
}

static void put_title(const struct screen *screen, json_t *report, struct buf *out)
{
    const struct link_query *query = screen->query;
    json_int_t total = json_integer_value(json_object_get(report, "total"));

    buf_put_str(out, screen->width ? BOLD : "");
    if (*query->filter || query->errors_only)
        buf_printf(out, "%lld of ", json_integer_value(json_object_get(report, "matching")));
    buf_printf(out, "%lld link%s of the ", total, total == 1 ? "" : "s");
    put_text_of(report, "scope", out);
    buf_printf(out, "%s, by %s%s", screen->width ? PLAIN : "", link_order_names[query->order],
               query->errors_only ? ", errors only" : "");
    if (*query->filter) {
        buf_put_str(out, ", matching ");
        text_put_quoted(out, query->filter);
    }
    if (!total)
        buf_put_str(out, ": none can be seen");
    buf_put_char(out, '\n');
}

static void put_headings(const struct screen *screen, const struct layout *layout, struct buf *out)
{
    buf_put_str(out, screen->width ? REVERSE : "");
    if (layout->subnet)
        buf_printf(out, "%-*s  ", (int)layout->subnet, "SUBNET");
    buf_printf(out, "%-*s  %-*s  %-*s  ", (int)layout->names[0], "PORT", (int)layout->names[1],
               "PEER", STATE_WIDTH, "LINK");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (is_shown(screen, layout, &figures[i]))
            buf_printf(out, "%*s", FIGURE_WIDTH, figures[i].heading);
    buf_put_str(out, screen->width ? PLAIN "\n" : "\n");
}

static const char *colour_of(const struct screen *screen, json_t *link)
{
    if (!screen->has_colour)
        return "";
    if (json_is_true(json_object_get(link, "faulty")) || error_rate(link) > 0)
        return RED;
    return error_total(link) > 0 || flap_total(link) > 0 || discard_rate(link) > 0 ? YELLOW : "";
}

static void put_link(const struct screen *screen, const struct layout *layout, json_t *link,
                     struct buf *out)
{
    const char *colour = colour_of(screen, link);
    struct buf cell = {0};

    buf_put_str(out, colour);
    if (layout->subnet) {
        put_text_of(link, "subnet_name", &cell);
        cell_put(&cell, layout->subnet, out);
    }
    for (size_t end = 0; end < 2; end++) {
        put_end(link, end, &cell);
        cell_put(&cell, layout->names[end], out);
    }
    put_state(link, &cell);
    cell_put(&cell, STATE_WIDTH, out);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (is_shown(screen, layout, &figures[i]))
            buf_printf(out, "%*s", FIGURE_WIDTH, in_short(figures[i].of(link)).text);
    buf_put_str(out, *colour ? PLAIN "\n" : "\n");
    buf_fini(&cell);
}

static void put_root(const struct screen *screen, json_t *root, struct buf *out)
{
    struct buf line = {0};

    buf_put_str(&line, "Root of congestion: ");
    put_text_of(json_object_get(root, "congestion"), "summary", &line);
    if (screen->width > NARROWEST_NAME && cell_width(buf_str(&line)) > screen->width)
        cell_put(&line, screen->width - 2, out);
    else
        buf_put_str(out, buf_str(&line));
    buf_put_char(out, '\n');
    buf_fini(&line);
}

void screen_put_links(const struct screen *screen, json_t *report, struct buf *out)
{
    json_t *links = json_object_get(report, "links");
    json_t *roots = json_object_get(report, "roots");
    struct layout layout = lay_out(screen, links);
    size_t link_lines = screen->query->limit;
    size_t root_lines = MIN(json_array_size(roots), MOST_ROOT_LINES);

    /* On a terminal the limit is the height that is left. */
    if (screen->width) {
        root_lines = MIN(root_lines, link_lines / 2);
        link_lines -= root_lines;
    }
    put_title(screen, report, out);
    put_headings(screen, &layout, out);
    for (size_t i = 0; i < MIN(json_array_size(links), link_lines); i++)
        put_link(screen, &layout, json_array_get(links, i), out);
    for (size_t i = 0; i < root_lines; i++)
        put_root(screen, json_array_get(roots, i), out);
}
