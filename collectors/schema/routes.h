/* What the `routes` collector concludes from the forwarding tables. */
#pragma once

#include "collectors/registry/descriptor.h"

#define ROUTES_NAME "routes"

/* Keyed by subnet. */
enum pairs_column { PAIRS_ALL, PAIRS_UNREACHABLE, PAIRS_UNKNOWN, PAIRS_UNREAD_TABLES };

enum credit_loop_column { CREDIT_LOOP_INFO, CREDIT_LOOP_PORTS };
enum credit_loop_label { CREDIT_LOOP_LABEL_SUBNET, CREDIT_LOOP_LABEL_CYCLE };

enum routing_column {
    ROUTING_INFO,
    ROUTING_PAIRS_CUT,
    ROUTING_ADAPTIVE,
    ROUTING_EXCESS,
    ROUTING_UNROUTED,
};

enum routing_label {
    ROUTING_LABEL_GUID,
    ROUTING_LABEL_NODE,
    ROUTING_LABEL_FAULT,
    ROUTING_LABEL_FINDING,
    ROUTING_LABEL_IMBALANCE,
};

/* Keyed by GUID, node and port. */
enum port_routes_column { PORT_ROUTES, PORT_ROUTES_LOST };

/* The one column is the number of entries. Each reroute is a new table. */
enum reroute_label { REROUTE_LABEL_SUBNET, REROUTE_LABEL_GUID, REROUTE_LABEL_NODE };

extern const struct table_schema pairs_schema, credit_loop_schema, routing_schema,
    port_routes_schema, reroute_schema;
