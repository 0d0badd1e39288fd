/* The topology as JSON. docs/fabric.md describes the fields. */
#include "collectors/base/link.h"
#include "collectors/base/parse.h"
#include "collectors/baseline/records.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/port.h"
#include "exporter/topology/style.h"

/* Under the name that it has in the metrics. One that is empty is left out. */
static void add_label(json_t *object, const char *name, const struct table *table, size_t row,
                      unsigned label)
{
    const struct label *descriptor = &table_schema(table)->labels[label];
    const char *value = table_label(table, row, label);
    uint64_t number;

    if (!*value)
        return;
    json_object_set_new(object, name ? name : descriptor->name,
                        descriptor->numeric && parse_u64(value, &number)
                            ? json_integer((json_int_t)number)
                            : json_of_printable(value));
}

static void add_value(json_t *object, const struct table *table, size_t row, unsigned column,
                      bool is_flag)
{
    uint64_t value;

    if (table_get(table, row, column, &value))
        json_object_set_new(object, table_schema(table)->columns[column].name,
                            is_flag ? json_boolean(value) : json_integer((json_int_t)value));
}

static void put_node(const struct fabric_view *view, size_t node, struct buf *out)
{
    json_t *object = json_object();

    for (unsigned label = 0; label < NODE_LABEL_PORT_ZERO; label++)
        add_label(object, NULL, view->nodes, node, label);
    for (unsigned column = NODE_PORTS; column < node_schema.column_count; column++)
        add_value(object, view->nodes, node, column, column != NODE_PORTS);
    json_put(out, object);
}

/* From three labels in a row. */
static json_t *end_named_by(const struct table *ends, size_t row, unsigned first)
{
    json_t *object = json_object();

    for (unsigned i = END_LABEL_GUID; i <= END_LABEL_PORT; i++)
        add_label(object, end_schema.labels[i].name, ends, row, first + i);
    return object;
}

static json_t *describe_end(const struct table *ends, size_t row)
{
    json_t *object = end_named_by(ends, row, END_LABEL_GUID);

    add_label(object, NULL, ends, row, END_LABEL_PORT_GUID);
    add_label(object, NULL, ends, row, END_LABEL_LID);
    return object;
}

static const char *state_name(uint64_t state)
{
    static const char *const names[] = {"unknown", "down", "init", "armed", "active"};

    return names[MIN(state, LINK_ACTIVE)];
}

static void put_link(const struct fabric_view *view, size_t end, struct buf *out)
{
    const struct table *ends = view->ends;
    json_t *pair = json_pack("[o]", describe_end(ends, end));
    json_t *object =
        json_pack("{soss}", "ends", pair, "state", state_name(table_value(ends, end, PORT_STATE)));
    size_t far;

    if (end_find_far(view->ends, end, &far))
        json_array_append_new(pair, describe_end(ends, far));
    else if (*table_label(ends, end, END_LABEL_PEER_GUID))
        json_array_append_new(pair, end_named_by(ends, end, END_LABEL_PEER_GUID));
    add_label(object, NULL, ends, end, END_LABEL_SUBNET);
    add_label(object, NULL, ends, end, END_LABEL_SPEED);
    add_label(object, NULL, ends, end, END_LABEL_EXPECTED_LINK);
    for (unsigned column = PORT_LANES; column <= PORT_CABLING_CHANGED; column++)
        add_value(object, ends, end, column, column > PORT_EXPECTED_RATE);
    json_put(out, object);
}

const struct topology_style json_style = {
    .name = "json",
    .start = "{\"nodes\": [\n",
    .middle = "\n], \"links\": [\n",
    .end = "\n]}\n",
    .separator = ",\n",
    .put_node = put_node,
    .put_link = put_link,
};
