/* Rows as a table for people, or as CSV for spreadsheets. Rows are an array of flat JSON objects,
 * whose text is not trusted. */
#pragma once

#include "collectors/base/buf.h"

#include <jansson.h>

enum { MOST_HEADINGS = 12 };

struct heading {
    const char *title;
    const char *member;
};

/* A column that is empty in every row is left out. */
void sheet_put_table(json_t *rows, const struct heading headings[MOST_HEADINGS], struct buf *out);

/* The header has the members' names. A cell that looks like a formula is kept as text. */
void sheet_put_csv(json_t *rows, const char *const *members, size_t count, struct buf *out);
