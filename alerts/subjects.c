#include "alerts/subjects.h"

#include "collectors/base/mem.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"

#include <string.h>

#define FIRST(count) (BIT(count) - 1)

/* clang-format off */
const struct subject
    host_subject = {"host", SCOPE_HOST, &host_schema, "ports", 0, 0, "devices", "${host}"},
    missing_device_subject = {"missing", SCOPE_HOST, &missing_device_schema, "", FIRST(1), FIRST(3),
                              "missing", "${host} ${device}"},
    port_subject = {"port", SCOPE_HOST, &port_schema, "ports", FIRST(2), 0, "info", "${link}"},
    pcie_subject = {"pcie", SCOPE_HOST, &pcie_schema, "pcie", FIRST(1), 0,
                    "bandwidth_bytes_per_second", "${host} ${device}"},
    pcie_hop_subject = {"hop", SCOPE_HOST, &pcie_hop_schema, "pcie", FIRST(3), 0,
                        "lanes", "${host} ${device} PCIe hop ${hop}"},
    sensor_subject = {"sensor", SCOPE_HOST, &temperature_schema, "hwmon", FIRST(2), 0,
                      "celsius", "${host} ${device} sensor ${sensor}"},
    bond_subject = {"bond", SCOPE_HOST, &bond_schema, "bond", FIRST(1), 0, "info", "${host} ${bond}"},
    ipoib_subject = {"ipoib", SCOPE_HOST, &ipoib_schema, "ipoib", FIRST(1), FIRST(3),
                     "info", "${host} ${netdev}"},
    collector_subject = {"collector", SCOPE_HOST, &collector_schema, "", FIRST(1), 0,
                         "success", "${host} collector ${collector}"},
    cable_subject = {"cable", SCOPE_FABRIC, &end_schema, "fabric", BIT(END_LABEL_CABLE),
                     FIRST(3) | FIRST(3) << END_LABEL_PEER_GUID, "info", "${link}"},
    node_subject = {"node", SCOPE_FABRIC, &node_schema, "fabric", FIRST(1), FIRST(2), "info", "${name}"},
    subnet_subject = {"subnet", SCOPE_FABRIC, &subnet_schema, "fabric", FIRST(1), 0,
                      "info", "subnet ${subnet}"},
    subnet_of_node_subject = {"nodes", SCOPE_FABRIC, &node_schema, "fabric", BIT(NODE_LABEL_SUBNET), 0,
                              "info", "subnet ${subnet}"},
    fleet_subject = {.name = "fleet", .scope = SCOPE_FLEET},
    fleet_ipoib_subject = {"fleet", SCOPE_FLEET, &ipoib_schema, "", FIRST(1), FIRST(3), .anchor = "info"},
    fleet_port_subject = {"fleet", SCOPE_FLEET, &sm_schema, "", FIRST(2), .anchor = "info"};
/* clang-format on */

const struct subject *subject_find(const char *name)
{
    static const struct subject *const subjects[] = {
        &host_subject,           &missing_device_subject, &port_subject, &pcie_subject,
        &pcie_hop_subject,       &sensor_subject,         &bond_subject, &ipoib_subject,
        &collector_subject,      &cable_subject,          &node_subject, &subnet_subject,
        &subnet_of_node_subject,
    };

    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        if (strcmp(name, subjects[i]->name) == 0)
            return subjects[i];
    return NULL;
}

const char *scope_name(enum scope scope)
{
    static const char *const names[] = {
        [SCOPE_HOST] = "host", [SCOPE_FABRIC] = "fabric", [SCOPE_FLEET] = "fleet"};

    return names[scope];
}

bool view_find(struct view *view, const struct table_schema *schema, const char *const *key,
               unsigned key_count, struct place *found)
{
    *found = (struct place){.view = view, .table = snapshot_table(view->snapshot, schema)};
    return table_find(found->table, key, key_count, &found->row);
}

bool place_next_alike(struct place *at)
{
    at->row++;
    return at->row < table_row_count(at->table) &&
           strcmp(label_at(at, 0), table_label(at->table, at->row - 1, 0)) == 0;
}

struct place place_leading(const struct place *at)
{
    struct place leading = *at;
    size_t far;

    if (is_of_fabric(at->table) && *label_at(at, END_LABEL_SIDE) == 'b' &&
        end_find_far(at->table, at->row, &far))
        leading.row = far;
    return leading;
}

bool view_find_label(struct view *view, const struct table_schema *schema, unsigned label,
                     const char *text, struct place *found)
{
    *found = (struct place){.view = view, .table = snapshot_table(view->snapshot, schema)};
    for (; *text && found->row < table_row_count(found->table); found->row++)
        if (strcmp(label_at(found, label), text) == 0)
            return true;
    return false;
}

bool place_in_fabric(const struct place *port, struct place *end)
{
    return view_find_label(port->view, &end_schema, END_LABEL_PORT_GUID,
                           label_at(port, PORT_LABEL_GUID), end);
}

bool view_is_failing(struct view *view, const char *collector)
{
    struct place status;

    return view_find(view, &collector_schema, KEY(collector), 1, &status) &&
           !value_at(&status, COLLECTOR_SUCCESS);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool view_name_is_shared(struct view *view, const char *name)
{
    const struct table *nodes = snapshot_table(view->snapshot, &node_schema);
    size_t count = table_row_count(nodes);

    if (count == 0)
        return false;
    if (!view->node_names) {
        view->node_names = mem_alloc(count, sizeof(name));
        for (size_t row = 0; row < count; row++)
            view->node_names[row] = table_label(nodes, row, NODE_LABEL_NODE);
        qsort(view->node_names, count, sizeof(name), compare_names);
    }

    const char **found = bsearch(&name, view->node_names, count, sizeof(name), compare_names);
    return found && ((found > view->node_names && strcmp(found[-1], name) == 0) ||
                     (found + 1 < view->node_names + count && strcmp(found[1], name) == 0));
}
