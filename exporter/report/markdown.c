#include "collectors/base/json.h"
#include "exporter/report/figures.h"
#include "exporter/report/page.h"

/* A backslash keeps a mark from starting a link, a tag, an entity, a mention or emphasis. A colon
 * or a dot needs one only where a bare address would become a link. */
static void put_escaped(struct buf *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        bool starts_address = (*at == ':' && at[1] == '/') ||
                              (*at == '.' && at - text >= 3 && strncasecmp(at - 3, "www", 3) == 0);

        if (starts_address || strchr("\\`*_[]<>|&~#!$@", *at))
            buf_put_char(out, '\\');
        buf_put_char(out, *at);
    }
}

static void put_paragraph(struct buf *out, const char *text)
{
    put_escaped(out, text);
    buf_put_str(out, "\n\n");
}

static void put_heading(struct buf *out, const char *text)
{
    buf_put_str(out, "## ");
    put_paragraph(out, text);
}

static void begin_table(struct buf *out, const struct page_column *columns)
{
    for (const struct page_column *column = columns; column->title; column++)
        buf_printf(out, "| %s ", column->title);
    buf_put_str(out, "|\n");
    for (const struct page_column *column = columns; column->title; column++)
        buf_put_str(out, column->form >= COLUMN_FIGURE ? "|--:" : "|---");
    buf_put_str(out, "|\n");
}

static void put_row(struct buf *out, const struct page_column *columns, const struct cell *cells)
{
    for (size_t i = 0; columns[i].title; i++) {
        buf_put_str(out, "| ");
        put_escaped(out, cells[i].text);
        if (cells[i].note) {
            buf_put_str(out, " (");
            put_escaped(out, cells[i].note);
            buf_put_char(out, ')');
        }
        buf_put_char(out, ' ');
    }
    buf_put_str(out, "|\n");
}

void report_put_markdown(json_t *model, struct buf *out)
{
    static const struct page_style style = {put_heading, put_paragraph, begin_table, put_row,
                                            .table_end = "\n"};

    buf_put_str(out, "# " REPORT_TITLE "\n\n");
    page_put_period(model, out);
    buf_put_str(out, "\n\n**");
    put_escaped(out, json_text(json_object_get(model, "verdict"), "summary"));
    buf_put_str(out, "**\n\n");
    page_put_sections(&style, model, out);
    out->length--;
}
