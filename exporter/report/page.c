#include "collectors/base/mem.h"
#include "exporter/report/sections.h"

void page_say(struct page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    page->style->paragraph(page->out, text);
    free(text);
}

void page_row(struct page *page, const struct cell cells[MOST_CELLS])
{
    page->style->row(page->out, page->columns, cells);
}

void page_table(struct page *page, const struct page_column *columns, json_t *list,
                row_writer *put_row)
{
    if (!json_array_size(list))
        return;
    page->columns = columns;
    page->style->begin_table(page->out, columns);
    for (size_t i = 0; i < json_array_size(list); i++)
        put_row(page, json_array_get(list, i));
    buf_put_str(page->out, page->style->table_end);
}

void page_say_cut(struct page *page, json_t *part, const char *list, const char *which)
{
    size_t listed = json_array_size(json_object_get(part, list));

    if (count_in(part, "count") > listed)
        page_say(page, "The table shows the %zu %s of %s.", listed, which,
                 text_of_count(count_in(part, "count")).text);
}

struct short_text text_of_minute(json_t *object, const char *name)
{
    struct short_text moment = text_of_moment(moment_in(object, name));
    char *seconds = strrchr(moment.text, ':');

    if (seconds)
        *seconds = '\0';
    return moment;
}

void page_put_period(json_t *model, struct buf *out)
{
    time_t seconds = (time_t)(moment_in(model, "until") / SECOND_MS);
    char zone[16];
    struct tm parts;

    if (!localtime_r(&seconds, &parts) || !strftime(zone, sizeof(zone), "%Z", &parts))
        COPY_TEXT(zone, "local");
    buf_printf(out, "The period runs from %s to %s (%s).", text_of_minute(model, "since").text,
               text_of_minute(model, "until").text, zone);
}
