/* The topology as a cabling plan: each cable that is up, once, with its present rate. A node whose
 * name would not tell it from the others is given by its GUID. */
#include "collectors/base/mem.h"
#include "collectors/fabric/cabling/rows.h"
#include "exporter/sheet.h"
#include "exporter/topology/style.h"
#include "exporter/verify/roll.h"

static int compare_ports(const void *left, const void *right)
{
    return roll_compare_ports(*(const struct topology_port *const *)left,
                              *(const struct topology_port *const *)right);
}

/* The port's column follows the node's. */
static void set_end(json_t *row, enum plan_column column, const struct directory *roll,
                    const struct topology_port *port)
{
    json_object_set_new(row, plan_column_names[column],
                        json_string(roll_name_is_enough(roll, port->node)
                                        ? roll_name(port->node)
                                        : text_of_guid(port->node->info.guid).text));
    json_object_set_new(row, plan_column_names[column + 1], json_integer(port->number));
}

static json_t *row_of(const struct directory *roll, const struct topology_port *port)
{
    uint64_t mbps = link_mode_nominal_mbps(port->link.active);
    json_t *row = json_object();

    set_end(row, PLAN_NODE, roll, port);
    set_end(row, PLAN_PEER_NODE, roll, port->peer);
    if (link_mode_by_nominal(mbps).lanes)
        json_object_set_new(row, plan_column_names[PLAN_RATE], json_real((double)mbps / 1000));
    return row;
}

static void put_plan(const struct topology *topology, struct buf *out)
{
    const struct topology_port **ports = mem_alloc(topology->port_count, sizeof(void *));
    struct directory roll = roll_take(topology);
    json_t *rows = json_array();
    size_t count = 0;

    for (size_t i = 0; i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (roll_port_has_cable(port) && port_partner(port) && port->peer != port)
            ports[count++] = port;
    }
    qsort(ports, count, sizeof(void *), compare_ports);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(rows, row_of(&roll, ports[i]));
    sheet_put_csv(rows, plan_column_names, PLAN_COLUMNS, out);
    json_decref(rows);
    directory_fini(&roll);
    free(ports);
}

const struct topology_style csv_style = {.name = "csv", .put_all = put_plan};
