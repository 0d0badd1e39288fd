/* What the sections of the page share. Each section takes its own part of the model. */
#pragma once

#include "collectors/base/moment.h"
#include "exporter/report/figures.h"
#include "exporter/report/page.h"

struct page {
    const struct page_style *style;
    json_t *model;
    struct buf *out;
    const struct page_column *columns; /* of the table that is being written */
};

typedef void row_writer(struct page *page, json_t *item);

void page_say(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);
void page_row(struct page *page, const struct cell cells[MOST_CELLS]);

/* Writes nothing for an empty list. */
void page_table(struct page *page, const struct page_column *columns, json_t *list,
                row_writer *put_row);

/* Says so if the part's `count` is more than its list holds. `which` is a word such as "latest". */
void page_say_cut(struct page *page, json_t *part, const char *list, const char *which);

/* "2026-03-14 02:00", in local time. */
struct short_text text_of_minute(json_t *object, const char *name);

/* From cable_sections.c. */
void section_worst_cables(struct page *page, json_t *worst);
void section_flaps(struct page *page, json_t *flaps);
void section_congestion(struct page *page, json_t *congestion);
