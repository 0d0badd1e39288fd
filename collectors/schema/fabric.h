/* A fabric, apart from its ports. */
#pragma once

#include "collectors/registry/descriptor.h"

enum subnet_column {
    SUBNET_INFO,
    SUBNET_COLLECTED,
    SUBNET_SWITCHES,
    SUBNET_ADAPTERS,
    SUBNET_ROUTERS,
    SUBNET_LINKS_UP,
    SUBNET_LINKS_DOWN,
    SUBNET_LINKS_UNKNOWN,
    SUBNET_MASTERS,
    SUBNET_STANDBYS,
    SUBNET_STANDBY_KNOWN,
    SUBNET_MASTER_CHANGES,
    SUBNET_LINKS_INACTIVE,
    SUBNET_NODES_UNREACHABLE,
    SUBNET_COLUMNS,
};

enum subnet_label {
    SUBNET_LABEL_SUBNET,
    SUBNET_LABEL_PREFIX,
    SUBNET_LABEL_DEVICE,
    SUBNET_LABEL_PORT,
    SUBNET_LABEL_NAME
};

extern const struct table_schema subnet_schema;

enum node_column {
    NODE_INFO,
    NODE_PORTS,
    NODE_RESPONSIVE,
    NODE_LOST,
    NODE_DUPLICATE_GUID,
    NODE_DUPLICATE_LID,
    NODE_UNREACHABLE,
    NODE_HOSTS_CUT_OFF,
};

enum node_label {
    NODE_LABEL_GUID,
    NODE_LABEL_NODE,
    NODE_LABEL_SUBNET,
    NODE_LABEL_KIND,
    NODE_LABEL_DESCRIPTION,
    NODE_LABEL_VENDOR,
    NODE_LABEL_DEVICE_ID,
    NODE_LABEL_SYSTEM_GUID,
    NODE_LABEL_CUT_OFF_BY,
    NODE_LABEL_PORT_ZERO,
};

extern const struct table_schema node_schema;

enum manager_column { MANAGER_INFO, MANAGER_UP, MANAGER_STATE, MANAGER_PRIORITY, MANAGER_ACTIVITY };

enum manager_label {
    MANAGER_LABEL_SUBNET,
    MANAGER_LABEL_GUID,
    MANAGER_LABEL_NODE,
    MANAGER_LABEL_PORT,
    MANAGER_LABEL_PORT_GUID,
    MANAGER_LABEL_LID,
};

extern const struct table_schema manager_schema;

enum sweep_column {
    SWEEP_TIME,
    SWEEP_FULL_WALKS,
    SWEEP_OUTSIDE_CLEARS,
    SWEEP_RESETS,
    SWEEP_UNASKED,
    SWEEP_OWN_CABLE_DOWN,
    SWEEP_STATE_TABLES,
};

extern const struct table_schema sweep_schema;

/* Keyed by device and port; the one column is the number of nodes that ignore the port. */
extern const struct table_schema limited_member_schema;

/* Keyed by file; the one column is a flag for a file of another fabric. */
extern const struct table_schema topology_file_schema;

/* Keyed by file; the one column is the number of a plan's cables that are not watched. */
extern const struct table_schema cabling_plan_schema;

/* Keyed by GUID, node, port and counter; the one column is the count. */
extern const struct table_schema accumulated_schema;
