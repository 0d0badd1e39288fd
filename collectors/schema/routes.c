#include "collectors/schema/routes.h"

#include "collectors/schema/schema.h"

/* clang-format off */
#define SUBNET(column) {.name = "subnet", .is_guid = true, \
    SNMP_LABEL(column, "The subnet's ID: its lowest switch GUID when it was first seen.")}
#define GUID(column) {.name = "guid", .is_guid = true, SNMP_LABEL(column, "The node's GUID.")}
#define NODE(column) {.name = "node", .unindexed = true, \
    SNMP_LABEL(column, "The node's name from the name map, or else its description.")}

static const struct label pairs_labels[] = {SUBNET(1)};

static const struct column pairs_columns[] = {
    [PAIRS_ALL] = {
        GAUGE("host_pairs", "Ordered pairs of Active adapter ports, not counting aggregation nodes."),
        .snmp_column = 2},
    [PAIRS_UNREACHABLE] = {
        GAUGE("unreachable_pairs",
              "Ordered pairs of adapter ports whose route is broken; absent if none was found but some "
              "are unknown."),
        .snmp_column = 3},
    [PAIRS_UNKNOWN] = {
        GAUGE("unknown_pairs",
              "Ordered pairs of adapter ports whose route was not read, or looks broken and awaits a "
              "second reading."),
        .snmp_column = 4},
    [PAIRS_UNREAD_TABLES] = {
        GAUGE("unread_tables", "Switches that answer, but whose forwarding table has not been read in full."),
        .snmp_column = 5},
};

const struct table_schema pairs_schema = {
    .prefix = "infiniband_fabric_",
    .title = "Routes between hosts",
    LABELS(pairs_labels, 1),
    COLUMNS(pairs_columns),
    SNMP_TABLE(36, "Routes", "The routes between the hosts of a subnet."),
};

static const struct label credit_loop_labels[] = {
    [CREDIT_LOOP_LABEL_SUBNET] = SUBNET(1),
    [CREDIT_LOOP_LABEL_CYCLE] = {.name = "cycle", SNMP_LABEL(2, "The exit ports of the cycle, in order.")},
};

static const struct column credit_loop_columns[] = {
    [CREDIT_LOOP_INFO] = {INFO("cycle lists the exit ports of a possible credit loop, in order.")},
    [CREDIT_LOOP_PORTS] = {
        GAUGE("ports", "Exit ports in a possible credit loop; 0 if there is no loop, and absent if that is unknown."),
        .snmp_column = 3},
};

const struct table_schema credit_loop_schema = {
    .prefix = "infiniband_fabric_credit_loop_",
    .title = "Credit loops",
    LABELS(credit_loop_labels, 1),
    COLUMNS(credit_loop_columns),
    SNMP_TABLE(37, "CreditLoop", "The verdict on credit loops in a subnet."),
};

static const struct label routing_labels[] = {
    [ROUTING_LABEL_GUID] = GUID(1),
    [ROUTING_LABEL_NODE] = NODE(2),
    [ROUTING_LABEL_FAULT] = {.name = "fault",
        SNMP_LABEL(3, "The kind of fault that cuts the most pairs: no_entry, dead_port, wrong_host or loop.")},
    [ROUTING_LABEL_FINDING] = {.name = "finding", SNMP_LABEL(4, "An entry with that fault, in words.")},
    [ROUTING_LABEL_IMBALANCE] = {.name = "imbalance", SNMP_LABEL(5, "The port that has too many routes, in words.")},
};

static const struct column routing_columns[] = {
    [ROUTING_INFO] = {INFO(
              "What is wrong with a switch's forwarding table. fault is no_entry, dead_port, wrong_host or "
              "loop. finding and imbalance are in words.")},
    [ROUTING_PAIRS_CUT] = {
        GAUGE("pairs_cut", "Ordered pairs of adapter ports that this switch's table cuts; absent if that is unknown."),
        .snmp_column = 6},
    [ROUTING_ADAPTIVE] = {
        GAUGE("adaptive", "1 while the switch has adaptive routing on."), SNMP(7, FLAG)},
    [ROUTING_EXCESS] = {
        GAUGE("excess_routes",
              "Routes beyond its even share on a port that has at least twice that share; 0 if there is no "
              "such port or routing is adaptive, and absent if that is unknown."),
        .snmp_column = 8},
    [ROUTING_UNROUTED] = {
        GAUGE("unrouted", "1 while the node seems silent because the route between it and this host is broken."),
        SNMP(9, FLAG)},
};

const struct table_schema routing_schema = {
    .prefix = "infiniband_fabric_routing_",
    .title = "Forwarding tables",
    LABELS(routing_labels, 2),
    COLUMNS(routing_columns),
    SNMP_TABLE(38, "Routing", "A switch, or an adapter that a broken route hides from this host."),
};

static const struct label port_routes_labels[] = {
    GUID(1), NODE(2), {.name = "port", .numeric = true, SNMP_LABEL(3, "The port number.")}};

static const struct column port_routes_columns[] = {
    [PORT_ROUTES] = {
        GAUGE("routes", "Destination LIDs for which some host's packets leave by this port of a switch."),
        .snmp_column = 4},
    [PORT_ROUTES_LOST] = {
        GAUGE("lost_routes",
              "While a link between switches is down: the routes that it had before, in both directions."),
        .snmp_column = 5},
};

const struct table_schema port_routes_schema = {
    .prefix = "infiniband_fabric_port_",
    .title = "A fabric's ports: routes",
    LABELS(port_routes_labels, 3),
    COLUMNS(port_routes_columns),
    SNMP_TABLE(39, "PortRoutes", "The routes of a switch's port. Served only with snmp.fabric-ports."),
    .snmp_is_long = true,
};

static const struct label reroute_labels[] = {
    [REROUTE_LABEL_SUBNET] = SUBNET(1), [REROUTE_LABEL_GUID] = GUID(2), [REROUTE_LABEL_NODE] = NODE(3)};

static const struct column reroute_columns[] = {
    {GAUGE("entries", "Entries for hosts that the last reroute changed in this switch's table."), .snmp_column = 4},
};

const struct table_schema reroute_schema = {
    .prefix = "infiniband_fabric_last_reroute_",
    .title = "The last reroute",
    LABELS(reroute_labels, 3),
    COLUMNS(reroute_columns),
    SNMP_TABLE(40, "Reroute", "A switch whose forwarding table the last reroute changed."),
};
/* clang-format on */
