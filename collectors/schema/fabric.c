#include "collectors/schema/fabric.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column subnet_columns[] = {
    [SUBNET_INFO] = {INFO("The subnet prefix, and the local port that the subnet was swept from.")},
    [SUBNET_COLLECTED] = {GAUGE("collected", "0 if no local port leads to the subnet at present.")},
    [SUBNET_SWITCHES] = {GAUGE("switches", "Switches with a link up.")},
    [SUBNET_ADAPTERS] = {GAUGE("adapters", "Adapters with a link up, aggregation nodes included.")},
    [SUBNET_ROUTERS] = {GAUGE("routers", "Routers with a link up.")},
    [SUBNET_LINKS_UP] = {GAUGE("links_up", "Cables with a link.")},
    [SUBNET_LINKS_DOWN] = {GAUGE("links_down", "Known cables that were seen to be down.")},
    [SUBNET_LINKS_UNKNOWN] = {GAUGE("links_unknown", "Known cables of which neither end could be asked.")},
    [SUBNET_MASTERS] = {GAUGE("master_sms", "Subnet managers that are master; absent if one may be hidden.")},
    [SUBNET_STANDBYS] = {GAUGE("standby_sms", "Subnet managers that say they are standing by.")},
    [SUBNET_STANDBY_KNOWN] = {GAUGE("standby_sm_known", "1 if a known subnet manager has stood by.")},
    [SUBNET_MASTER_CHANGES] = {COUNTER("master_changes", "Times another subnet manager took over.")},
};

static const struct column node_columns[] = {
    [NODE_INFO] = {INFO("What the node is: kind is switch, adapter or router.")},
    [NODE_PORTS] = {GAUGE("ports", "Ports that the node has, cabled or not.")},
    [NODE_RESPONSIVE] = {
        GAUGE("responsive", "0 if it has a link up but does not answer; absent if it has none.")},
    [NODE_LOST] = {GAUGE("lost", "1 while a known switch's cables are all down, as far as they can be seen.")},
    [NODE_DUPLICATE_GUID] = {GAUGE("duplicate_guid", "1 while another node has the same GUID.")},
    [NODE_DUPLICATE_LID] = {GAUGE("duplicate_lid", "1 while another port has one of its LIDs.")},
};

static const struct column manager_columns[] = {
    [MANAGER_INFO] = {INFO("Port GUID and LID of the subnet manager.")},
    [MANAGER_UP] = {GAUGE("up", "1 if it answered; 0 if it hangs, or is known but has gone.")},
    [MANAGER_STATE] = {GAUGE("state", "0 inactive, 1 discovering, 2 standby, 3 master.")},
    [MANAGER_PRIORITY] = {GAUGE("priority", "Priority in elections, 0 to 15.")},
    [MANAGER_ACTIVITY] = {COUNTER("activity", "The subnet manager's 32-bit activity count.")},
};

static const struct column sweep_columns[] = {
    [SWEEP_TIME] = {GAUGE("last_sweep_timestamp_seconds", "When the last sweep ended."), .decimals = 3},
    [SWEEP_FULL_WALKS] = {COUNTER("full_walks", "Sweeps that verified every peer.")},
    [SWEEP_OUTSIDE_CLEARS] = {COUNTER("outside_clears", "Times another program was seen to clear a port.")},
    [SWEEP_RESETS] = {COUNTER("resets", "Ports whose nearly full counters ibwatch cleared.")},
};
/* clang-format on */

static const struct label subnet_labels[] = {
    [SUBNET_LABEL_SUBNET] = {.name = "subnet"},
    [SUBNET_LABEL_PREFIX] = {.name = "prefix"},
    [SUBNET_LABEL_DEVICE] = {.name = "device"},
    [SUBNET_LABEL_PORT] = {.name = "port", .numeric = true},
};

const struct table_schema subnet_schema = {
    .prefix = "infiniband_fabric_",
    .title = "Subnets",
    LABELS(subnet_labels, 1),
    COLUMNS(subnet_columns),
};

static const struct label node_labels[] = {
    [NODE_LABEL_GUID] = {.name = "guid"},
    [NODE_LABEL_NODE] = {.name = "node"},
    [NODE_LABEL_SUBNET] = {.name = "subnet"},
    [NODE_LABEL_KIND] = {.name = "kind"},
    [NODE_LABEL_DESCRIPTION] = {.name = "description"},
    [NODE_LABEL_VENDOR] = {.name = "vendor_id"},
    [NODE_LABEL_DEVICE_ID] = {.name = "device_id"},
    [NODE_LABEL_SYSTEM_GUID] = {.name = "system_guid"},
    [NODE_LABEL_PORT_ZERO] = {.name = "port_zero"},
};

const struct table_schema node_schema = {
    .prefix = "infiniband_fabric_node_",
    .title = "A fabric's nodes",
    LABELS(node_labels, 2),
    COLUMNS(node_columns),
};

static const struct label manager_labels[] = {
    [MANAGER_LABEL_SUBNET] = {.name = "subnet"},
    [MANAGER_LABEL_GUID] = {.name = "guid"},
    [MANAGER_LABEL_NODE] = {.name = "node"},
    [MANAGER_LABEL_PORT] = {.name = "port", .numeric = true},
    [MANAGER_LABEL_PORT_GUID] = {.name = "port_guid"},
    [MANAGER_LABEL_LID] = {.name = "lid", .numeric = true},
};

const struct table_schema manager_schema = {
    .prefix = "infiniband_fabric_sm_",
    .title = "A fabric's subnet managers",
    LABELS(manager_labels, 4),
    COLUMNS(manager_columns),
};

const struct table_schema sweep_schema = {
    .prefix = "ibwatch_fabric_",
    .title = "Sweeps",
    COLUMNS(sweep_columns),
};
