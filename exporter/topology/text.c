#include "exporter/topology/text.h"

#include "collectors/base/mem.h"
#include "exporter/topology/style.h"

#include <strings.h>

static const struct topology_style *const styles[] = {
    [TOPOLOGY_IBNETDISCOVER] = &ibnetdiscover_style,
    [TOPOLOGY_JSON] = &json_style,
    [TOPOLOGY_DOT] = &dot_style,
    [TOPOLOGY_CSV] = &csv_style,
    [TOPOLOGY_SLURM] = &slurm_style,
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

struct topology_text {
    struct text_source source;
    const struct topology *topology;
    const struct topology_style *style;
    enum stage stage;
    size_t next;
    bool has_items;
};

bool topology_format_parse(const char *name, enum topology_format *format)
{
    for (*format = 0; *format < COUNT_OF(styles); ++*format)
        if (strcasecmp(name, styles[*format]->name) == 0)
            return true;
    return false;
}

int topology_format_review(enum topology_format format, const struct topology *topology,
                           struct names *warnings, struct error *error)
{
    return styles[format]->review ? styles[format]->review(topology, warnings, error) : 0;
}

/* Each link is given once, from its earlier end. A port whose old cable has moved is none. */
static bool starts_link(const struct topology_port *port)
{
    if (!port->is_published)
        return false;
    if (port_partner(port) && port->peer->is_published)
        return port <= port->peer;
    return !port->is_recabled || port->is_displaced;
}

static void begin_item(struct topology_text *text, struct buf *out)
{
    buf_put_str(out, text->has_items ? text->style->separator : "");
    text->has_items = true;
}

static void put_item(struct topology_text *text, struct buf *out)
{
    const struct topology *topology = text->topology;
    size_t i = text->next++;

    if (text->stage == STAGE_LINKS) {
        if (text->style->put_link && starts_link(&topology->ports[i])) {
            begin_item(text, out);
            text->style->put_link(topology, &topology->ports[i], out);
        }
    } else if (topology->nodes[i].is_published &&
               (topology->nodes[i].info.type == NODE_SWITCH) == (text->stage == STAGE_SWITCHES)) {
        begin_item(text, out);
        text->style->put_node(topology, &topology->nodes[i], out);
    }
}

static bool write_text(struct text_source *self, struct buf *out, size_t enough)
{
    struct topology_text *text = (struct topology_text *)self;
    const struct topology_style *style = text->style;
    const char *const fixed[STAGE_DONE] = {
        [STAGE_START] = style->start, [STAGE_MIDDLE] = style->middle, [STAGE_END] = style->end};
    const size_t items[STAGE_DONE] = {
        [STAGE_SWITCHES] = text->topology->node_count,
        [STAGE_OTHER_NODES] = text->topology->node_count,
        [STAGE_LINKS] = text->topology->port_count,
    };

    while (text->stage < STAGE_DONE && out->length < enough) {
        if (text->next < items[text->stage]) {
            put_item(text, out);
            continue;
        }
        if (fixed[text->stage]) {
            buf_put_str(out, fixed[text->stage]);
            text->has_items = false;
        }
        text->stage++;
        text->next = 0;
    }
    return text->stage < STAGE_DONE;
}

static void free_text(struct text_source *self)
{
    topology_release(((struct topology_text *)self)->topology);
    free(self);
}

struct text_source *topology_text_new(const struct topology *topology, enum topology_format format)
{
    if (styles[format]->put_all) {
        struct buf all = {0};

        styles[format]->put_all(topology, &all);
        return text_source_of(&all);
    }

    struct topology_text *text = mem_alloc(1, sizeof(*text));
    text->source = (struct text_source){write_text, free_text};
    text->topology = topology_acquire(topology);
    text->style = styles[format];
    return &text->source;
}
