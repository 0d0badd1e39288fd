#include "exporter/api/concerns.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/schema/port.h"

/* One alert of the report. */
struct concern {
    json_t *concerns;
    json_t *labels;
    size_t position;
    struct view *view;
};

static const char *label_of(json_t *labels, const char *name)
{
    const char *value = json_string_value(json_object_get(labels, name));

    return value ? value : "";
}

static bool is_named(const struct concern *concern, const char *rule)
{
    return rule_find(label_of(concern->labels, "alertname")) == rule_find(rule);
}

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

static bool is_seen_inactive(const struct topology_port *port)
{
    return port->sighting != PORT_UNSEEN && port->state != LINK_ACTIVE;
}

/* An adapter's alert is about its cables too. A switch's stands for the cables that it stops. */
static void add_node(const struct concern *concern, const char *guid)
{
    uint64_t number;
    const struct topology_node *node =
        parse_u64(guid, &number) ? topology_find_node(concern->view->topology, number) : NULL;

    add(concern, mem_format("node/%s", guid));
    for (size_t i = 0; node && i < node->port_count; i++)
        if (node->info.type != NODE_SWITCH || is_seen_inactive(&node->ports[i]))
            add(concern, key_of_cable(&node->ports[i]));
}

/* A subnet without a master stands for the links that wait for one. */
static void add_waiting_cables(const struct concern *concern, const char *subnet)
{
    const struct topology *topology = concern->view->topology;

    for (size_t i = 0; topology && i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (port_is_up(port) && is_seen_inactive(port) && port_side_a(port) == port &&
            port->subnet && strcmp(text_of_guid(port->subnet->id).text, subnet) == 0)
            add(concern, key_of_cable(port));
    }
}

/* An alert that counts the host's ports is about each of them that is down, or of the bridge. */
static void add_counted_ports(const struct concern *concern)
{
    const struct table *ports = snapshot_table(concern->view->snapshot, &port_schema);

    for (size_t row = 0; row < table_row_count(ports); row++)
        if (is_named(concern, "PortDown") ? table_value(ports, row, PORT_STATE) == LINK_DOWN &&
                                                !table_value(ports, row, PORT_SECONDARY)
                                          : port_role_of(ports, row) == ROLE_NVSWITCH_BRIDGE)
            add(concern, key_of_row(ports, row));
}

static void add_alert(const struct concern *concern)
{
    /* The first of these labels that an alert has says what it is about. */
    static const char *const things[] = {"cable", "netdev", "bond"};
    json_t *labels = concern->labels;
    const char *device = label_of(labels, "device");

    for (size_t i = 0; i < COUNT_OF(things); i++) {
        if (*label_of(labels, things[i])) {
            add(concern, mem_format("%s/%s", things[i], label_of(labels, things[i])));
            return;
        }
    }
    if (*device && *label_of(labels, "port"))
        add(concern, mem_format("port/%s:%s", device, label_of(labels, "port")));
    else if (*device)
        add(concern, mem_format("device/%s", device));
    else if (*label_of(labels, "guid"))
        add_node(concern, label_of(labels, "guid"));
    else if (is_named(concern, "NoMasterSM"))
        add_waiting_cables(concern, label_of(labels, "subnet"));
    else if (is_named(concern, "PortDown") || is_named(concern, "PortNoSubnetManager"))
        add_counted_ports(concern);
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

        worst = MAX(worst, severity_parse(label_of(json_object_get(alert, "labels"), "severity")));
    }
    free(key);
    return worst;
}
