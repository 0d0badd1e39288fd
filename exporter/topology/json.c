/* The topology as JSON. docs/fabric.md describes the fields, which are named after the labels and
 * series, and so are taken from the topology's tables. */
#include "collectors/base/json.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/port.h"
#include "exporter/api/rows.h"
#include "exporter/topology/style.h"

static void add_value(json_t *object, const struct table *table, size_t row, unsigned column,
                      bool is_flag)
{
    uint64_t value;

    if (!is_flag)
        json_add_value(object, table, row, column);
    else if (table_get(table, row, column, &value))
        json_object_set_new(object, table_schema(table)->columns[column].name, json_boolean(value));
}

static void put_node(const struct topology *topology, const struct topology_node *node,
                     struct buf *out)
{
    const struct table *nodes = snapshot_table(topology->tables, &node_schema);
    json_t *object = json_object();

    for (unsigned label = 0; label < NODE_LABEL_PORT_ZERO; label++)
        json_add_label(object, NULL, nodes, node->row, label);
    for (unsigned column = NODE_PORTS; column < node_schema.column_count; column++)
        add_value(object, nodes, node->row, column,
                  column != NODE_PORTS && column != NODE_HOSTS_CUT_OFF);
    json_put(out, object);
}

static json_t *describe_end(const struct table *ends, const struct topology_port *port)
{
    json_t *object = json_of_end(ends, port->row, END_LABEL_GUID);

    json_add_label(object, NULL, ends, port->row, END_LABEL_PORT_GUID);
    json_add_label(object, NULL, ends, port->row, END_LABEL_LID);
    if (!port->lid && port->last_lid)
        json_object_set_new(object, "last_lid", json_integer(port->last_lid));
    return object;
}

static void put_link(const struct topology *topology, const struct topology_port *port,
                     struct buf *out)
{
    const struct table *ends = snapshot_table(topology->tables, &end_schema);
    size_t end = port->row;
    json_t *pair = json_pack("[o]", describe_end(ends, port));
    json_t *object = json_pack("{soss}", "ends", pair, "state", port_state_name(ends, end));

    if (port_partner(port) && port->peer->is_published)
        json_array_append_new(pair, describe_end(ends, port->peer));
    else if (port->peer)
        json_array_append_new(pair, json_of_end(ends, end, END_LABEL_PEER_GUID));
    json_add_label(object, NULL, ends, end, END_LABEL_CABLE);
    json_add_label(object, NULL, ends, end, END_LABEL_SUBNET);
    json_add_label(object, NULL, ends, end, END_LABEL_SPEED);
    json_add_label(object, NULL, ends, end, END_LABEL_EXPECTED_LINK);
    json_add_label(object, NULL, ends, end, END_LABEL_POSSIBLE_LINK);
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
