/* The topology for Graphviz. */
#include "collectors/base/link.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/port.h"
#include "exporter/topology/style.h"

#include <inttypes.h>

static void put_node(const struct fabric_view *view, size_t node, struct buf *out)
{
    const char *guid = table_label(view->nodes, node, NODE_LABEL_GUID);
    const char *name = table_label(view->nodes, node, NODE_LABEL_NODE);

    buf_printf(out, "    \"%s\" [label=", guid);
    text_put_quoted(out, *name ? name : guid);
    buf_put_str(out, view_is_switch(view, node) ? ", shape=box];\n" : "];\n");
}

static void put_link(const struct fabric_view *view, size_t end, struct buf *out)
{
    const struct table *ends = view->ends;
    bool is_slow = table_value(ends, end, PORT_RATE) < table_value(ends, end, PORT_EXPECTED_RATE);

    if (!*table_label(ends, end, END_LABEL_PEER_GUID))
        return;
    buf_printf(out,
               "    \"%s\" -- \"%s\" [taillabel=\"%s\", headlabel=\"%s\", label=\"%" PRIu64
               "X %s\"%s];\n",
               table_label(ends, end, END_LABEL_GUID), table_label(ends, end, END_LABEL_PEER_GUID),
               table_label(ends, end, END_LABEL_PORT), table_label(ends, end, END_LABEL_PEER_PORT),
               table_value(ends, end, PORT_LANES), table_label(ends, end, END_LABEL_SPEED),
               is_slow ? ", color=red, style=dashed" : "");
}

const struct topology_style dot_style = {
    .name = "dot",
    .start = "graph fabric {\n",
    .middle = "",
    .end = "}\n",
    .separator = "",
    .put_node = put_node,
    .put_link = put_link,
};
