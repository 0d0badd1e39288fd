#include "exporter/api/concerns.h"

#include "alerts/cables.h"
#include "alerts/conditions/conditions.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/host/device.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"

/* One alert of the report. */
struct concern {
    json_t *concerns;
    json_t *labels;
    size_t position;
    struct view *view;
};

/* Frees the key. */
static json_t *list_for(json_t *concerns, char *key)
{
    if (!json_object_get(concerns, key))
        json_object_set_new(concerns, key, json_array());

    json_t *list = json_object_get(concerns, key);
    free(key);
    return list;
}

static void add(const struct concern *concern, char *key)
{
    json_array_append_new(list_for(concern->concerns, key),
                          json_integer((json_int_t)concern->position));
}

static char *key_of_cable(const struct topology_port *port)
{
    const struct topology_port *leading = port_side_a(port);

    return mem_format("cable/%s", port_text(leading->node->info.guid, leading->number).text);
}

static char *key_of_row(const struct table *ports, size_t row)
{
    struct buf key = {0};

    if (is_of_fabric(ports))
        return mem_format("cable/%s", table_label(ports, row, END_LABEL_CABLE));
    buf_put_str(&key, "port/");
    text_put_printable(&key, table_label(ports, row, PORT_LABEL_DEVICE));
    buf_printf(&key, ":%s", table_label(ports, row, PORT_LABEL_PORT));
    return buf_str(&key);
}

/* A cable whose place another has taken keeps its old name in its alert, but not in the fabric. */
static void add_cable(const struct concern *concern)
{
    static const char *const ends[][2] = {{"guid", "port"}, {"peer_guid", "peer_port"}};

    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        char *name = mem_format("%s:%s", json_text(concern->labels, ends[i][0]),
                                json_text(concern->labels, ends[i][1]));
        const struct topology_port *port = cable_named_port(concern->view, name);

        free(name);
        if (port && port->is_displaced) {
            add(concern, key_of_cable(port));
            return;
        }
    }
    add(concern, mem_format("cable/%s", json_text(concern->labels, "cable")));
}

/* A node's alert is about its cables too, except for those that a switch hides. */
static void add_node_by_guid(const struct concern *concern, const char *guid)
{
    uint64_t number;
    const struct topology_node *node =
        parse_u64(guid, &number) ? topology_find_node(concern->view->topology, number) : NULL;

    add(concern, mem_format("node/%s", guid));
    for (size_t i = 0; node && i < node->port_count; i++)
        if (node->info.type != NODE_SWITCH || node->ports[i].sighting != PORT_UNSEEN)
            add(concern, key_of_cable(&node->ports[i]));
}

static void add_node(const struct concern *concern)
{
    add_node_by_guid(concern, json_text(concern->labels, "guid"));
}

/* For a fault of a switch that leaves its links as they are. */
static void add_bare_node(const struct concern *concern)
{
    add(concern, mem_format("node/%s", json_text(concern->labels, "guid")));
}

/* A fault of one of an adapter's ports leaves the cables of the other ports alone. */
static void add_node_and_end(const struct concern *concern)
{
    char *name =
        mem_format("%s:%s", json_text(concern->labels, "guid"), json_text(concern->labels, "port"));
    const struct topology_port *port = cable_named_port(concern->view, name);

    free(name);
    add_bare_node(concern);
    if (port)
        add(concern, key_of_cable(port));
}

static void add_lid_sharers(const struct concern *concern)
{
    const struct table *nodes = snapshot_table(concern->view->snapshot, &node_schema);

    for (size_t row = 0; row < table_row_count(nodes); row++)
        if (table_value(nodes, row, NODE_DUPLICATE_LID) &&
            strcmp(table_label(nodes, row, NODE_LABEL_SUBNET),
                   json_text(concern->labels, "subnet")) == 0)
            add_node_by_guid(concern, table_label(nodes, row, NODE_LABEL_GUID));
}

/* A subnet without a master stands for the links that wait for one. */
static void add_waiting_cables(const struct concern *concern)
{
    const struct topology *topology = concern->view->topology;
    const char *subnet = json_text(concern->labels, "subnet");

    for (size_t i = 0; topology && i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (port_is_up(port) && port->state != LINK_ACTIVE && port_side_a(port) == port &&
            port->subnet && strcmp(text_of_guid(port->subnet->id).text, subnet) == 0)
            add(concern, key_of_cable(port));
    }
}

static void add_ports_if(const struct concern *concern,
                         bool (*is_meant)(const struct concern *, const struct place *))
{
    struct place port = {concern->view, snapshot_table(concern->view->snapshot, &port_schema), 0,
                         0};

    for (; port.row < table_row_count(port.table); port.row++)
        if (is_meant(concern, &port))
            add(concern, key_of_row(port.table, port.row));
}

static bool is_infiniband_cable(const struct place *port)
{
    return !value_at(port, PORT_SECONDARY) && is_infiniband(label_at(port, PORT_LABEL_LINK_LAYER));
}

/* Ethernet ports are counted only on a host that has no InfiniBand cable. */
static bool is_counted_and_down(const struct concern *concern, const struct place *port)
{
    struct place other = {concern->view, port->table, 0, 0};

    for (; other.row < table_row_count(other.table); other.row++)
        if (is_infiniband_cable(&other) && !is_infiniband_cable(port))
            return false;
    return value_at(port, PORT_STATE) == LINK_DOWN && !value_at(port, PORT_SECONDARY);
}

static void add_down_ports(const struct concern *concern)
{
    add_ports_if(concern, is_counted_and_down);
}

static bool is_of_bridge(const struct concern *concern, const struct place *port)
{
    (void)concern;
    return port_role_of(port->table, port->row) == ROLE_NVSWITCH_BRIDGE;
}

static void add_bridge_ports(const struct concern *concern)
{
    add_ports_if(concern, is_of_bridge);
}

static bool is_slow_in_bond(const struct concern *concern, const struct place *port)
{
    struct place member;

    return port_is_slow_member(port) &&
           view_find(concern->view, &bond_member_schema,
                     KEY(json_text(concern->labels, "bond"), label_at(port, PORT_LABEL_NETDEV)), 2,
                     &member);
}

/* A bond's alert stands for LinkDegraded on its slow members. */
static void add_bond(const struct concern *concern)
{
    add(concern, mem_format("bond/%s", json_text(concern->labels, "bond")));
    add_ports_if(concern, is_slow_in_bond);
}

static void add_netdev(const struct concern *concern)
{
    add(concern, mem_format("netdev/%s", json_text(concern->labels, "netdev")));
}

static void add_device_or_port(const struct concern *concern)
{
    const char *device = json_text(concern->labels, "device");
    const char *port = json_text(concern->labels, "port");

    add(concern, *port ? mem_format("port/%s:%s", device, port) : mem_format("device/%s", device));
}

static void add_alert(const struct concern *concern)
{
    /* The first row whose label the alert has, with that value if there is one. */
    static const struct {
        const char *label;
        const char *value;
        void (*add)(const struct concern *concern);
    } subjects[] = {
        {"cable", NULL, add_cable},
        {"netdev", NULL, add_netdev},
        {"bond", NULL, add_bond},
        {"device", NULL, add_device_or_port},
        {"reason", "unlinked", add_bare_node},
        {"alertname", RULE_PREFIX "SwitchHot", add_bare_node},
        {"alertname", RULE_PREFIX "FanFailed", add_bare_node},
        {"alertname", RULE_PREFIX "PowerSupplyFailed", add_bare_node},
        {"alertname", RULE_PREFIX "RouteBroken", add_bare_node},
        {"alertname", RULE_PREFIX "RoutesUnbalanced", add_bare_node},
        {"port", NULL, add_node_and_end},
        {"guid", NULL, add_node},
        {"alertname", RULE_PREFIX "NoMasterSM", add_waiting_cables},
        {"alertname", RULE_PREFIX "DuplicateAddress", add_lid_sharers},
        {"alertname", RULE_PREFIX "PortDown", add_down_ports},
        {"alertname", RULE_PREFIX "PortNoSubnetManager", add_bridge_ports},
    };

    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        const char *value = json_text(concern->labels, subjects[i].label);

        if (subjects[i].value ? strcmp(value, subjects[i].value) == 0 : *value) {
            subjects[i].add(concern);
            return;
        }
    }
}

/* A port of this host and its cable in the fabric are one link, which has one alert. */
static void join_own_cables(json_t *concerns, struct view *view)
{
    struct place port = {view, snapshot_table(view->snapshot, &port_schema), 0, 0};
    struct place end;

    for (; port.row < table_row_count(port.table); port.row++) {
        if (!place_in_fabric(&port, &end))
            continue;

        char *keys[] = {key_of_row(port.table, port.row), key_of_row(end.table, end.row)};
        json_t *both = json_array();
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            json_array_extend(both, json_object_get(concerns, keys[i]));
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            if (json_array_size(both))
                json_object_set(concerns, keys[i], both);
            free(keys[i]);
        }
        json_decref(both);
    }
}

void concerns_add(json_t *report, const struct alert_input *input)
{
    struct view view = {.snapshot = input->snapshot, .topology = input->topology};
    json_t *concerns = json_object();
    json_t *alert;
    size_t i;

    json_array_foreach(json_object_get(report, "alerts"), i, alert)
        add_alert(&(struct concern){concerns, json_object_get(alert, "labels"), i, &view});
    join_own_cables(concerns, &view);
    json_object_set_new(report, "concerns", concerns);
}

enum severity concerns_severity(json_t *report, const struct table *ports, size_t row)
{
    char *key = key_of_row(ports, row);
    enum severity worst = SEVERITY_OF_RULE;
    json_t *position;
    size_t i;

    json_array_foreach(json_object_get(json_object_get(report, "concerns"), key), i, position) {
        json_t *alert =
            json_array_get(json_object_get(report, "alerts"), (size_t)json_integer_value(position));
        enum severity severity =
            severity_parse(json_text(json_object_get(alert, "labels"), "severity"));

        worst = MAX(worst, json_object_get(alert, "silencedBy") ? SEVERITY_INFO : severity);
    }
    free(key);
    return worst;
}

json_t *concerns_narrow(json_t *health, enum scope scope)
{
    json_t *all = json_object_get(health, "alerts");
    json_t *doubts = json_object_get(health, "unknownIn");
    json_t *alerts = json_array();
    bool *is_on_own_cable = mem_alloc(json_array_size(all) + 1, sizeof(bool));
    const char *key;
    json_t *value;
    size_t i;

    json_object_foreach(json_object_get(health, "concerns"), key, value) {
        for (i = 0; text_after(key, "port/") && i < json_array_size(value); i++)
            is_on_own_cable[MIN((size_t)json_integer_value(json_array_get(value, i)),
                                json_array_size(all))] = true;
    }
    json_array_foreach(all, i, value) {
        if ((scope == SCOPE_HOST && is_on_own_cable[i]) ||
            strcmp(json_text(json_object_get(value, "labels"), "scope"), scope_name(scope)) == 0)
            json_array_append(alerts, value);
    }

    json_t *report = json_pack("{so sO*}", "alerts", alerts, "unknown",
                               doubts ? json_object_get(doubts, scope_name(scope))
                                      : json_object_get(health, "unknown"));
    free(is_on_own_cable);
    json_decref(health);
    return report;
}
