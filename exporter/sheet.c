#include "exporter/sheet.h"

#include "collectors/base/text.h"
#include "exporter/top/cell.h"

/* Replaces the cell's text. */
static const char *cell_of(json_t *row, const char *member, struct buf *cell)
{
    json_t *value = json_object_get(row, member);

    cell->length = 0;
    if (json_is_integer(value))
        buf_put_decimal(cell, json_integer_value(value), 0);
    else if (json_is_real(value))
        buf_printf(cell, "%.10g", json_number_value(value));
    else if (json_is_string(value))
        text_put_printable(cell, json_string_value(value));
    return buf_str(cell);
}

static void put_line(json_t *row, const struct heading *headings, const unsigned *widths,
                     struct buf *out)
{
    struct buf line = {0};
    struct buf cell = {0};

    for (size_t i = 0; i < MOST_HEADINGS; i++) {
        const char *text =
            widths[i] && row ? cell_of(row, headings[i].member, &cell) : headings[i].title;

        if (!widths[i])
            continue;
        buf_put_str(&line, text);
        for (unsigned width = cell_width(text); width < widths[i] + 2; width++)
            buf_put_char(&line, ' ');
    }
    while (line.length && line.data[line.length - 1] == ' ')
        line.length--;
    buf_put(out, line.data, line.length);
    buf_put_char(out, '\n');
    buf_fini(&cell);
    buf_fini(&line);
}

void sheet_put_table(json_t *rows, const struct heading headings[MOST_HEADINGS], struct buf *out)
{
    unsigned widths[MOST_HEADINGS] = {0};
    struct buf cell = {0};
    json_t *row;
    size_t i;

    json_array_foreach(rows, i, row) {
        for (size_t j = 0; j < MOST_HEADINGS && headings[j].title; j++) {
            unsigned width = cell_width(cell_of(row, headings[j].member, &cell));

            if (width)
                widths[j] = MAX(MAX(widths[j], width), cell_width(headings[j].title));
        }
    }
    buf_fini(&cell);
    put_line(NULL, headings, widths, out);
    json_array_foreach(rows, i, row)
        put_line(row, headings, widths, out);
}

/* A spreadsheet that splits lines at semicolons starts a cell after each, whatever our quotes. */
static void put_csv_cell(const char *text, struct buf *out)
{
    const char *quote = strpbrk(text, "\",;") ? "\"" : "";

    buf_put_str(out, quote);
    if (text_looks_like_formula(text))
        buf_put_char(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            buf_put_char(out, '"');
        buf_put_char(out, *text);
        if (*text == ';' && text_looks_like_formula(text + 1))
            buf_put_char(out, '\'');
    }
    buf_put_str(out, quote);
}

void sheet_put_csv(json_t *rows, const char *const *members, size_t count, struct buf *out)
{
    struct buf cell = {0};
    json_t *row;
    size_t i;

    for (i = 0; i < count; i++)
        buf_printf(out, "%s%c", members[i], i + 1 < count ? ',' : '\n');
    json_array_foreach(rows, i, row) {
        for (size_t j = 0; j < count; j++) {
            put_csv_cell(cell_of(row, members[j], &cell), out);
            buf_put_char(out, j + 1 < count ? ',' : '\n');
        }
    }
    buf_fini(&cell);
}
