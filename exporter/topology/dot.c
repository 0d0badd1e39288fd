/* The topology for Graphviz. */
#include "exporter/topology/style.h"

static void put_node(const struct topology *topology, const struct topology_node *node,
                     struct buf *out)
{
    struct short_text guid = text_of_guid(node->info.guid);

    (void)topology;
    buf_printf(out, "    \"%s\" [label=", guid.text);
    text_put_quoted(out, *node->name ? node->name : guid.text);
    buf_put_str(out, node->info.type == NODE_SWITCH ? ", shape=box];\n" : "];\n");
}

static void put_link(const struct topology *topology, const struct topology_port *port,
                     struct buf *out)
{
    struct link_mode mode = port->link.active;
    bool is_slow = link_mode_rate(mode) < link_mode_rate(port->expected);

    (void)topology;
    if (port->peer)
        buf_printf(
            out, "    \"%s\" -- \"%s\" [taillabel=\"%u\", headlabel=\"%u\", label=\"%uX %s\"%s];\n",
            text_of_guid(port->node->info.guid).text,
            text_of_guid(port->peer->node->info.guid).text, port->number, port->peer->number,
            mode.lanes, link_speed_name(mode.speed), is_slow ? ", color=red, style=dashed" : "");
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
