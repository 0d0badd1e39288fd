/* Finds the header and the rows of a cabling plan in CSV, as a spreadsheet saves it. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"

#include <stdbool.h>

enum plan_column { PLAN_NODE, PLAN_PORT, PLAN_PEER_NODE, PLAN_PEER_PORT, PLAN_RATE, PLAN_COLUMNS };

extern const char *const plan_column_names[PLAN_COLUMNS];

struct plan_row {
    const char *cells[PLAN_COLUMNS]; /* with single spaces; empty if the row has no such cell */
    unsigned line;
};

typedef int plan_row_taker(void *context, const struct plan_row *row, struct error *error);

/* Both take a text as file_read_text() gives it. */

/* The line that has a plan's header, or much of a header. 0 if there is none. */
unsigned plan_rows_header_line(const char *text);

/* Hands over each row below the header that is not empty. An error starts with the line. */
MUST_CHECK int plan_rows_read(const char *text, plan_row_taker *take, void *context,
                              struct error *error);
