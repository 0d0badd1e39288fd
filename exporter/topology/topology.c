#include "exporter/topology/topology.h"

#include "collectors/base/mem.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/port.h"
#include "exporter/topology/style.h"

#include <strings.h>

static const struct topology_style *const styles[] = {
    [TOPOLOGY_IBNETDISCOVER] = &ibnetdiscover_style,
    [TOPOLOGY_JSON] = &json_style,
    [TOPOLOGY_DOT] = &dot_style,
};

enum stage {
    STAGE_START,
    STAGE_SWITCHES,
    STAGE_OTHER_NODES,
    STAGE_MIDDLE,
    STAGE_LINKS,
    STAGE_END,
    STAGE_DONE
};

struct topology {
    struct text_source source;
    const struct snapshot *snapshot;
    const struct topology_style *style;
    struct fabric_view view;
    enum stage stage;
    size_t row;
    bool has_items;
};

bool topology_format_parse(const char *name, enum topology_format *format)
{
    for (*format = 0; *format < COUNT_OF(styles); ++*format)
        if (strcasecmp(name, styles[*format]->name) == 0)
            return true;
    return false;
}

bool view_is_switch(const struct fabric_view *view, size_t node)
{
    return strcmp(table_label(view->nodes, node, NODE_LABEL_KIND), "switch") == 0;
}

/* Each link is given once, from its earlier end. A port whose old cable has moved is none. */
static bool starts_link(const struct fabric_view *view, size_t end)
{
    size_t far;

    if (end_find_far(view->ends, end, &far))
        return end <= far;
    return !table_value(view->ends, end, PORT_CABLING_CHANGED);
}

static void put_item(struct topology *topology, struct buf *out)
{
    const struct topology_style *style = topology->style;
    const struct fabric_view *view = &topology->view;
    size_t row = topology->row++;
    bool is_link = topology->stage == STAGE_LINKS;
    topology_putter *put = is_link ? style->put_link : style->put_node;

    if (!put || (is_link ? !starts_link(view, row)
                         : view_is_switch(view, row) != (topology->stage == STAGE_SWITCHES)))
        return;
    buf_put_str(out, topology->has_items ? style->separator : "");
    topology->has_items = true;
    put(view, row, out);
}

static bool write_topology(struct text_source *self, struct buf *out, size_t enough)
{
    struct topology *topology = (struct topology *)self;
    const struct topology_style *style = topology->style;
    const char *const texts[STAGE_DONE] = {
        [STAGE_START] = style->start, [STAGE_MIDDLE] = style->middle, [STAGE_END] = style->end};
    const size_t rows[STAGE_DONE] = {
        [STAGE_SWITCHES] = table_row_count(topology->view.nodes),
        [STAGE_OTHER_NODES] = table_row_count(topology->view.nodes),
        [STAGE_LINKS] = table_row_count(topology->view.ends),
    };

    while (topology->stage < STAGE_DONE && out->length < enough) {
        if (topology->row < rows[topology->stage]) {
            put_item(topology, out);
            continue;
        }
        if (texts[topology->stage]) {
            buf_put_str(out, texts[topology->stage]);
            topology->has_items = false;
        }
        topology->stage++;
        topology->row = 0;
    }
    return topology->stage < STAGE_DONE;
}

static void free_topology(struct text_source *self)
{
    snapshot_release(((struct topology *)self)->snapshot);
    free(self);
}

struct text_source *topology_new(const struct snapshot *snapshot, enum topology_format format)
{
    struct topology *topology = mem_alloc(1, sizeof(*topology));

    topology->source = (struct text_source){write_topology, free_topology};
    topology->snapshot = snapshot_acquire(snapshot);
    topology->style = styles[format];
    topology->view = (struct fabric_view){snapshot_table(snapshot, &node_schema),
                                          snapshot_table(snapshot, &end_schema)};
    return &topology->source;
}
