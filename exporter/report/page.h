/* A report as a person reads it. sections.c says what is on the page, and a style says how that is
 * written. Every text is plain, and the style escapes it. */
#pragma once

#include "exporter/report/report.h"

enum { MOST_CELLS = 7 };

/* One field of a module's `days`. */
struct trend_plot {
    json_t *days;
    const char *field;
    double least;   /* a smaller figure is drawn as this */
    double decades; /* the least that the plot's height stands for */
};

struct cell {
    const char *text;
    const char *note; /* follows the text, in smaller type */
    const char *tone; /* a severity */
    double bar;       /* from 0 to 1 */
    struct trend_plot trend;
};

enum column_form { COLUMN_WORDS, COLUMN_BRIEF, COLUMN_FIGURE, COLUMN_BAR };

/* A list of them ends with one that has no title. */
struct page_column {
    const char *title;
    enum column_form form;
};

struct page_style {
    void (*heading)(struct buf *out, const char *text);
    void (*paragraph)(struct buf *out, const char *text);
    void (*begin_table)(struct buf *out, const struct page_column *columns);
    void (*row)(struct buf *out, const struct page_column *columns, const struct cell *cells);
    const char *table_end;

    /* Each takes the model. A style without plots leaves them NULL. */
    void (*plot_outages)(struct buf *out, json_t *model);
    void (*plot_flaps)(struct buf *out, json_t *model);
    void (*plot_watching)(struct buf *out, json_t *model);
};

#define REPORT_TITLE "InfiniBand network report"

/* Appends the sentence that says which period the report covers. */
void page_put_period(json_t *model, struct buf *out);
void page_put_sections(const struct page_style *style, json_t *model, struct buf *out);
