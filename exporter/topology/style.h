/* Inside text.c: what makes one format. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"
#include "collectors/fabric/topology.h"

/* A text is `start`, the nodes, `middle`, the links and `end`. */
struct topology_style {
    const char *name;
    const char *start;
    const char *middle;
    const char *end;
    const char *separator; /* between two nodes or two links */
    void (*put_node)(const struct topology *topology, const struct topology_node *node,
                     struct buf *out);

    /* Optional. It gets the link's first end. */
    void (*put_link)(const struct topology *topology, const struct topology_port *port,
                     struct buf *out);

    /* In place of all that, for a format that has an order of its own. */
    void (*put_all)(const struct topology *topology, struct buf *out);

    /* Optional. As topology_format_review(). */
    int (*review)(const struct topology *topology, struct names *warnings, struct error *error);
};

extern const struct topology_style ibnetdiscover_style, json_style, dot_style, csv_style,
    slurm_style;
