/* A list of links, as links_json() gives it, as lines of text. */
#pragma once

#include "exporter/api/links.h"

/* The title and the headings. */
enum { SCREEN_HEAD_LINES = 2 };

struct screen {
    const struct link_query *query;
    unsigned width; /* 0 for a pipe: nothing is cut, and there is no styling */
    bool has_colour;
};

void screen_put_links(const struct screen *screen, json_t *report, struct buf *out);
