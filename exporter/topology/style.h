/* Inside topology.c: what makes one format. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/registry/table.h"

struct fabric_view {
    const struct table *nodes;
    const struct table *ends;
};

typedef void topology_putter(const struct fabric_view *view, size_t row, struct buf *out);

/* A text is `start`, the nodes, `middle`, the links and `end`. */
struct topology_style {
    const char *name;
    const char *start;
    const char *middle;
    const char *end;
    const char *separator; /* between two nodes or two links */
    topology_putter *put_node;
    topology_putter *put_link; /* optional; gets the row of the link's first end */
};

extern const struct topology_style ibnetdiscover_style, json_style, dot_style;

bool view_is_switch(const struct fabric_view *view, size_t node);
