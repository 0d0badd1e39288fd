#include "collectors/schema/fabric.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column subnet_columns[] = {
    [SUBNET_INFO] = {INFO("The subnet prefix, the local port that the subnet was swept from, and as alias its name from fabric.subnet-names.")},
    [SUBNET_COLLECTED] = {
        GAUGE("collected", "0 if no local port leads to the subnet at present."),
        .snmp_column = 5},
    [SUBNET_SWITCHES] = {GAUGE("switches", "Switches with a link up."), .snmp_column = 6},
    [SUBNET_ADAPTERS] = {
        GAUGE("adapters", "Adapters with a link up, aggregation nodes included."),
        .snmp_column = 7},
    [SUBNET_ROUTERS] = {GAUGE("routers", "Routers with a link up."), .snmp_column = 8},
    [SUBNET_LINKS_UP] = {GAUGE("links_up", "Cables with a link."), .snmp_column = 9},
    [SUBNET_LINKS_DOWN] = {
        GAUGE("links_down", "Known cables that were seen to be down."), .snmp_column = 10},
    [SUBNET_LINKS_UNKNOWN] = {
        GAUGE("links_unknown", "Known cables whose state is unknown, because neither end could be queried."),
        .snmp_column = 11},
    [SUBNET_MASTERS] = {
        GAUGE("master_sms",
              "Subnet managers in the master state; absent if none was found but a master may be out of "
              "sight."),
        .snmp_column = 12},
    [SUBNET_STANDBYS] = {
        GAUGE("standby_sms", "Subnet managers in the standby state."), .snmp_column = 13},
    [SUBNET_STANDBY_KNOWN] = {GAUGE("standby_sm_known",
              "1 if a known subnet manager has been seen in the standby state.")},
    [SUBNET_MASTER_CHANGES] = {
        COUNTER("master_changes", "Times another subnet manager took over."), .snmp_column = 14},
    [SUBNET_LINKS_INACTIVE] = {
        GAUGE("links_inactive", "Cables with a link that no subnet manager has made Active."),
        .snmp_column = 15},
    [SUBNET_NODES_UNREACHABLE] = {
        GAUGE("nodes_unreachable",
              "Nodes that answer by directed route only, not counting the nodes of other shards."),
        .snmp_column = 16},
};

static const struct column node_columns[] = {
    [NODE_INFO] = {INFO(
              "Identity of the node. kind is switch, adapter or router. cut_off_by is the GUID of the lost "
              "switch that cuts the node off.")},
    [NODE_PORTS] = {GAUGE("ports", "Ports that the node has, cabled or not."), .snmp_column = 6},
    [NODE_RESPONSIVE] = {
        GAUGE("responsive",
              "0 if the node has a link up but does not answer; absent if the node has no link or was not "
              "queried."),
        .snmp_column = 7},
    [NODE_LOST] = {
        GAUGE("lost", "1 while all the cables of a known switch are down, as far as they can be seen."),
        SNMP(8, FLAG)},
    [NODE_DUPLICATE_GUID] = {
        GAUGE("duplicate_guid", "1 while another node has the same GUID."), SNMP(9, FLAG)},
    [NODE_DUPLICATE_LID] = {
        GAUGE("duplicate_lid", "1 while another port has one of this node's LIDs."), SNMP(10, FLAG)},
    [NODE_UNREACHABLE] = {
        GAUGE("unreachable",
              "1 while the node answers by directed route only: the subnet has no master, or this host is a "
              "limited member of the default partition."),
        SNMP(11, FLAG)},
    [NODE_HOSTS_CUT_OFF] = {
        GAUGE("hosts_cut_off", "Host adapters that are cut off behind this switch, while the switch is lost."),
        .snmp_column = 12},
};

static const struct column manager_columns[] = {
    [MANAGER_INFO] = {INFO("Port GUID and LID of the subnet manager.")},
    [MANAGER_UP] = {
        GAUGE("up", "1 if the subnet manager answered; 0 if it hangs, or is known but has gone."),
        .snmp_column = 7},
    [MANAGER_STATE] = {
        GAUGE("state", "0 inactive, 1 discovering, 2 standby, 3 master."), SNMP(8, SM_STATE)},
    [MANAGER_PRIORITY] = {GAUGE("priority", "Priority in elections, 0 to 15."), .snmp_column = 9},
    [MANAGER_ACTIVITY] = {
        COUNTER("activity", "The subnet manager's 32-bit activity count."), .snmp_column = 10},
};

static const struct column sweep_columns[] = {
    [SWEEP_TIME] = {
        GAUGE("last_sweep_timestamp_seconds", "When the last sweep ended."), .decimals = 3,
        SNMP(1, UNIX_TIME)},
    [SWEEP_FULL_WALKS] = {
        COUNTER("full_walks", "Sweeps that verified the peer of every port."), .snmp_column = 2},
    [SWEEP_OUTSIDE_CLEARS] = {
        COUNTER("outside_clears", "Times another program was seen to clear a port's counters."),
        .snmp_column = 3},
    [SWEEP_RESETS] = {
        COUNTER("resets", "Ports whose nearly full counters ibwatch cleared."), .snmp_column = 4},
    [SWEEP_UNASKED] = {
        GAUGE("unasked_ports",
              "Ports that the last sweep could not read, or whose far ends the sweep had no time to query."),
        .snmp_column = 5},
    [SWEEP_OWN_CABLE_DOWN] = {
        GAUGE("own_cable_down", "1 while the fabric cannot be seen because this host's own cable is down.")},
    [SWEEP_STATE_TABLES] = {
        GAUGE("trusted_state_tables", "Switches whose table of port states is used in place of a query for each port."),
        .snmp_column = 6},
};

static const struct column limited_member_columns[] = {
    {GAUGE("ignoring_nodes",
              "Nodes whose PMA does not answer this port, which is a limited member of the default partition.")},
};

static const struct column topology_file_columns[] = {
    {GAUGE("foreign", "1 while fabric.topology describes a different fabric from the fabric that was found.")},
};

static const struct column accumulated_columns[] = {
    {COUNTER("accumulated",
              "The total of a counter that ibwatch has cleared, including the counts from before each clear.")},
};
/* clang-format on */

static const struct label subnet_labels[] = {
    [SUBNET_LABEL_SUBNET] =
        {.name = "subnet",
         .is_guid = true,
         SNMP_LABEL(1, "The subnet's ID: its lowest switch GUID when it was first seen.")},
    [SUBNET_LABEL_PREFIX] = {.name = "prefix", SNMP_LABEL(2, "The subnet prefix.")},
    [SUBNET_LABEL_DEVICE] = {.name = "device",
                             SNMP_LABEL(3, "The local device that the subnet was swept from.")},
    [SUBNET_LABEL_PORT] = {.name = "port", .numeric = true, SNMP_LABEL(4, "The port number.")},
    [SUBNET_LABEL_NAME] = {.name = "alias",
                           SNMP_LABEL(
                               17, "The subnet's name from fabric.subnet-names, if it has one.")},
};

const struct table_schema subnet_schema = {
    .prefix = "infiniband_fabric_",
    .title = "Subnets",
    LABELS(subnet_labels, 1),
    COLUMNS(subnet_columns),
    SNMP_TABLE(14, "Subnet", "The summary of a subnet that this host is or was attached to."),
};

static const struct label node_labels[] = {
    [NODE_LABEL_GUID] = {.name = "guid", .is_guid = true, SNMP_LABEL(1, "The node's GUID.")},
    [NODE_LABEL_NODE] = {.name = "node",
                         .unindexed = true,
                         SNMP_LABEL(2,
                                    "The node's name from the name map, or else its description.")},
    [NODE_LABEL_SUBNET] = {.name = "subnet",
                           SNMP_LABEL(
                               3,
                               "The subnet's ID: its lowest switch GUID when it was first seen.")},
    [NODE_LABEL_KIND] = {.name = "kind",
                         SNMP_LABEL(4, "The kind of node: switch, adapter or router.")},
    [NODE_LABEL_DESCRIPTION] = {.name = "description", SNMP_LABEL(5, "The node description.")},
    [NODE_LABEL_VENDOR] = {.name = "vendor_id"},
    [NODE_LABEL_DEVICE_ID] = {.name = "device_id"},
    [NODE_LABEL_SYSTEM_GUID] = {.name = "system_guid"},
    [NODE_LABEL_CUT_OFF_BY] = {.name = "cut_off_by"},
    [NODE_LABEL_PORT_ZERO] = {.name = "port_zero"},
};

const struct table_schema node_schema = {
    .prefix = "infiniband_fabric_node_",
    .title = "A fabric's nodes",
    LABELS(node_labels, 2),
    COLUMNS(node_columns),
    SNMP_TABLE(16, "FabricNode",
               "A switch, adapter or router that is present or is in the baseline."),
};

static const struct label manager_labels[] = {
    [MANAGER_LABEL_SUBNET] =
        {.name = "subnet",
         .is_guid = true,
         SNMP_LABEL(1, "The subnet's ID: its lowest switch GUID when it was first seen.")},
    [MANAGER_LABEL_GUID] = {.name = "guid",
                            .is_guid = true,
                            SNMP_LABEL(2, "The GUID of the subnet manager's node.")},
    [MANAGER_LABEL_NODE] = {.name = "node",
                            .unindexed = true,
                            SNMP_LABEL(
                                3, "The node's name from the name map, or else its description.")},
    [MANAGER_LABEL_PORT] = {.name = "port",
                            .numeric = true,
                            SNMP_LABEL(4, "The subnet manager's port number; 0 on a switch.")},
    [MANAGER_LABEL_PORT_GUID] = {.name = "port_guid",
                                 SNMP_LABEL(
                                     5, "The subnet manager's port GUID, which sminfo prints.")},
    [MANAGER_LABEL_LID] = {.name = "lid",
                           .numeric = true,
                           SNMP_LABEL(6, "The subnet manager's LID.")},
};

const struct table_schema manager_schema = {
    .prefix = "infiniband_fabric_sm_",
    .title = "A fabric's subnet managers",
    LABELS(manager_labels, 4),
    COLUMNS(manager_columns),
    SNMP_TABLE(15, "FabricSm", "A subnet manager that runs, or is known to have run."),
};

const struct table_schema sweep_schema = {
    .prefix = "ibwatch_fabric_",
    .title = "Sweeps",
    COLUMNS(sweep_columns),
    SNMP_TABLE(22, "Sweep", "The sweeps of the fabric collector."),
};

static const struct label limited_member_labels[] = {{.name = "device"},
                                                     {.name = "port", .numeric = true}};

const struct table_schema limited_member_schema = {
    .prefix = "ibwatch_fabric_limited_member_",
    .title = "Local ports that sweep as limited members",
    LABELS(limited_member_labels, 2),
    COLUMNS(limited_member_columns),
};

static const struct label topology_file_labels[] = {{.name = "file"}};

const struct table_schema topology_file_schema = {
    .prefix = "ibwatch_fabric_topology_file_",
    .title = "The topology file",
    LABELS(topology_file_labels, 1),
    COLUMNS(topology_file_columns),
};

/* clang-format off */
static const struct column cabling_plan_columns[] = {
    {GAUGE("unmatched_cables",
           "Cables of the plan in fabric.topology that are not watched, as a name in their row fits no node "
           "that has been seen, or fits several. The series is absent if there is no such cable.")},
};
/* clang-format on */

const struct table_schema cabling_plan_schema = {
    .prefix = "ibwatch_fabric_plan_",
    .title = "The cabling plan",
    LABELS(topology_file_labels, 1),
    COLUMNS(cabling_plan_columns),
};

static const struct label accumulated_labels[] = {{.name = "guid", .is_guid = true},
                                                  {.name = "node", .unindexed = true},
                                                  {.name = "port", .numeric = true},
                                                  {.name = "counter"}};

const struct table_schema accumulated_schema = {
    .prefix = "infiniband_fabric_port_counter_",
    .title = "A fabric's counters that fabric.reset-saturated has cleared",
    LABELS(accumulated_labels, 4),
    COLUMNS(accumulated_columns),
};
