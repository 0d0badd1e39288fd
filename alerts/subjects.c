#include "alerts/subjects.h"

#include "collectors/base/parse.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/phy.h"
#include "collectors/schema/port.h"

#include <string.h>

#define FIRST(count) (BIT(count) - 1)
#define HOST_FILE "host.json"
#define FABRIC_FILE "fabric.json"

/* clang-format off */
const struct subject
    host_subject = {"host", SCOPE_HOST, &host_schema, "ports", 0, 0, "devices", .title = "${host}", .target = "--scope host"},
    missing_device_subject = {"missing", SCOPE_HOST, &missing_device_schema, "", FIRST(1), FIRST(3),
                              "missing", "${host} ${device}", .baseline = HOST_FILE, .target = "${device}"},
    port_subject = {"port", SCOPE_HOST, &port_schema, "ports", FIRST(2), 0, "info", "${link}", .baseline = HOST_FILE,
                    .target = "${device}:${port}"},
    pcie_subject = {"pcie", SCOPE_HOST, &pcie_schema, "pcie", FIRST(1), 0,
                    "bandwidth_bytes_per_second", .title = "${host} ${device}"},
    pcie_hop_subject = {"hop", SCOPE_HOST, &pcie_hop_schema, "pcie", FIRST(3), 0,
                        "lanes", .title = "${host} ${device} PCIe hop ${hop}"},
    sensor_subject = {"sensor", SCOPE_HOST, &temperature_schema, "hwmon", FIRST(2), 0,
                      "celsius", .title = "${host} ${device} sensor ${sensor}"},
    bond_subject = {"bond", SCOPE_HOST, &bond_schema, "bond", FIRST(1), 0, "info", .title = "${host} ${bond}"},
    bond_member_subject = {"bond_member", SCOPE_HOST, &bond_member_schema, "bond", FIRST(2), 0,
                           "info", .title = "${host} ${bond} member ${member}"},
    tcp_subject = {"tcp", SCOPE_HOST, &tcp_schema, "ipoib", 0, 0, "expected_buffer_max_bytes", .title = "${host} TCP"},
    ipoib_subject = {"ipoib", SCOPE_HOST, &ipoib_schema, "ipoib", FIRST(1), FIRST(3),
                     "info", .title = "${host} ${netdev}"},
    collector_subject = {"collector", SCOPE_HOST, &collector_schema, "", FIRST(1), 0,
                         "success", "${host} collector ${collector}", .awaits_sweep = true},
    state_file_subject = {"state", SCOPE_HOST, &state_schema, "", FIRST(1), 0,
                          "stored", "${host} state file ${file}", .awaits_sweep = true},
    limited_member_subject = {"member", SCOPE_HOST, &limited_member_schema, "fabric", FIRST(2), 0,
                              "ignoring_nodes", "${host} ${device} port ${port}", .awaits_sweep = true},
    topology_file_subject = {"topology", SCOPE_HOST, &topology_file_schema, "fabric", FIRST(1), 0,
                             "foreign", "${host} topology file ${file}", .awaits_sweep = true},
    cabling_plan_subject = {"plan", SCOPE_FABRIC, &cabling_plan_schema, "fabric", FIRST(1), 0,
                            "unmatched_cables", "cabling plan ${file}", .awaits_sweep = true},
    cable_subject = {"cable", SCOPE_FABRIC, &end_schema, "fabric", BIT(END_LABEL_CABLE),
                     FIRST(3) | FIRST(3) << END_LABEL_PEER_GUID, "info", "${link}", .baseline = FABRIC_FILE,
                     .target = "${guid}:${port}"},
    idle_port_subject = {"idle_port", SCOPE_FABRIC, &end_finding_schema, PHY_NAME, BIT(END_LABEL_GUID) | BIT(END_LABEL_PORT),
                         FIRST(3), "finding", .title = "${link}", .target = "${guid}:${port}"},
    node_subject = {"node", SCOPE_FABRIC, &node_schema, "fabric", FIRST(1), FIRST(2), "info", "${name}",
                    .baseline = FABRIC_FILE, .target = "${guid}"},
    subnet_subject = {"subnet", SCOPE_FABRIC, &subnet_schema, "fabric", FIRST(1), 0,
                      "info", "subnet ${subnet_name}", .baseline = FABRIC_FILE},
    subnet_of_node_subject = {"nodes", SCOPE_FABRIC, &node_schema, "fabric", BIT(NODE_LABEL_SUBNET), 0,
                              "info", .title = "subnet ${subnet_name}"},
    fleet_subject = {.name = "fleet", .scope = SCOPE_FLEET},
    fleet_ipoib_subject = {"fleet", SCOPE_FLEET, &ipoib_schema, "", FIRST(1), FIRST(3), .anchor = "info"},
    fleet_port_subject = {"fleet", SCOPE_FLEET, &sm_schema, "", FIRST(2), .anchor = "info"};
/* clang-format on */

const char *scope_name(enum scope scope)
{
    static const char *const names[] = {
        [SCOPE_HOST] = "host", [SCOPE_FABRIC] = "fabric", [SCOPE_FLEET] = "fleet"};

    return names[scope];
}

bool subject_has_label(const struct subject *subject, const char *name)
{
    int label = subject->schema ? schema_find_label(subject->schema, name) : -1;

    return label >= 0 && (subject->identity | subject->details) & BIT(label);
}

bool subject_serves_jobs(const struct subject *subject)
{
    if (subject->scope == SCOPE_HOST && !subject->awaits_sweep)
        return subject_has_label(subject, "device") || subject_has_label(subject, "bond");
    return subject->scope == SCOPE_FABRIC && subject_has_label(subject, "guid");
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

bool place_of_port(struct view *view, const struct topology_port *port, struct place *end)
{
    if (!port || !port->is_published)
        return false;
    *end = (struct place){view, snapshot_table(view->snapshot, &end_schema), port->row, 0};
    return true;
}

bool place_partner(const struct place *end, struct place *far)
{
    return place_of_port(end->view, port_partner(port_at(end)), far);
}

struct place place_leading(const struct place *at)
{
    struct place leading = *at;

    if (is_of_fabric(at->table))
        leading.row = port_side_a(port_at(at))->row;
    return leading;
}

void place_identity(const struct place *at, const struct subject *subject, struct buf *out)
{
    for (uint64_t left = subject->identity; left; left &= left - 1) {
        buf_put_str(out, out->length ? "/" : "");
        text_put_printable(out, label_at(at, (unsigned)__builtin_ctzll(left)));
    }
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
    uint64_t guid;

    return parse_u64(label_at(port, PORT_LABEL_GUID), &guid) &&
           place_of_port(port->view, topology_find_port(port->view->topology, guid), end);
}

bool place_is_secondary(const struct place *at)
{
    struct place port = *at;

    if (table_schema(at->table) == &ipoib_schema &&
        !view_find(at->view, &port_schema,
                   KEY(label_at(at, IPOIB_LABEL_DEVICE), label_at(at, IPOIB_LABEL_PORT)), 2, &port))
        return false;
    return table_schema(port.table) == &port_schema && value_at(&port, PORT_SECONDARY);
}

bool view_is_failing(struct view *view, const char *collector)
{
    struct place status;

    return view_find(view, &collector_schema, KEY(collector), 1, &status) &&
           !value_at(&status, COLLECTOR_SUCCESS);
}

bool view_runs(struct view *view, const char *collector)
{
    struct place status;

    return view_find(view, &collector_schema, KEY(collector), 1, &status);
}

bool view_awaits(struct view *view, const char *collector)
{
    struct place status;

    return view_find(view, &collector_schema, KEY(collector), 1, &status) &&
           is_zero(&status, COLLECTOR_RUNS);
}

bool view_lacks_baseline(struct view *view, const struct subject *subject)
{
    struct place file;

    return subject->baseline && view_find(view, &state_schema, KEY(subject->baseline), 1, &file) &&
           value_at(&file, STATE_LOST);
}
