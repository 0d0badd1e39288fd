#include "collectors/schema/port.h"

#include "collectors/schema/schema.h"

enum {
    NIBBLE_MAX = 15,
    BYTES_PER_WORD = 4, /* data counters count these, whatever the link's width */
    BYTES_PER_MEGABIT = 125000,
};

/* clang-format off */
static const struct column port_columns[] = {
    [PORT_INFO] = {
        INFO("Link layer, speed, addresses, interface and far end of the port.")},
    [PORT_STATE] = {
        GAUGE("state", "Logical state: 1 Down, 2 Init, 3 Armed, 4 Active."),
        .snmp_column = 5},
    [PORT_PHYSICAL_STATE] = {
        GAUGE("physical_state", "Physical state: 1 Sleep, 2 Polling, 3 Disabled, 4 Training, "
                                "5 LinkUp, 6 LinkErrorRecovery, 7 PhyTest."),
        .snmp_column = 6},
    [PORT_LANES] = {
        GAUGE("lanes", "Lanes in use. Absent while the link is down."),
        .snmp_column = 7},
    [PORT_RATE] = {
        GAUGE("rate_bytes_per_second", "Data rate after line coding. Absent while the link is down."),
        .snmp_column = 8, .snmp_divisor = BYTES_PER_MEGABIT},
    [PORT_SM_LID] = {
        GAUGE("sm_lid", "LID of the subnet manager that last configured the port."),
        .snmp_column = 9},

    [PORT_RECEIVE_BYTES] = {
        COUNTER("receive_bytes", "Data received (PortRcvData times 4)."),
        .ceiling = UINT32_MAX, .scale = BYTES_PER_WORD, .snmp_column = 20},
    [PORT_TRANSMIT_BYTES] = {
        COUNTER("transmit_bytes", "Data sent (PortXmitData times 4)."),
        .ceiling = UINT32_MAX, .scale = BYTES_PER_WORD, .snmp_column = 21},
    [PORT_RECEIVE_PACKETS] = {
        COUNTER("receive_packets", "Packets received (PortRcvPkts)."),
        .ceiling = UINT32_MAX, .snmp_column = 22},
    [PORT_TRANSMIT_PACKETS] = {
        COUNTER("transmit_packets", "Packets sent (PortXmitPkts)."),
        .ceiling = UINT32_MAX, .snmp_column = 23},
    [PORT_UNICAST_RECEIVE_PACKETS] = {
        COUNTER("unicast_receive_packets", "Unicast packets received."),
        .snmp_column = 24},
    [PORT_UNICAST_TRANSMIT_PACKETS] = {
        COUNTER("unicast_transmit_packets", "Unicast packets sent."),
        .snmp_column = 25},
    [PORT_MULTICAST_RECEIVE_PACKETS] = {
        COUNTER("multicast_receive_packets", "Multicast packets received."),
        .snmp_column = 26},
    [PORT_MULTICAST_TRANSMIT_PACKETS] = {
        COUNTER("multicast_transmit_packets", "Multicast packets sent."),
        .snmp_column = 27},
    [PORT_SYMBOL_ERRORS] = {
        COUNTER("symbol_errors", "Minor errors on the physical lanes (SymbolErrorCounter)."),
        .ceiling = UINT16_MAX, .snmp_column = 28},
    [PORT_LINK_ERROR_RECOVERIES] = {
        COUNTER("link_error_recoveries", "Times the link retrained without going down."),
        .ceiling = UINT8_MAX, .snmp_column = 29},
    [PORT_LINK_DOWNED] = {
        COUNTER("link_downed", "Times the link failed to recover and went down."),
        .ceiling = UINT8_MAX, .snmp_column = 30},
    [PORT_RECEIVE_ERRORS] = {
        COUNTER("receive_errors", "Packets received with an error (PortRcvErrors)."),
        .ceiling = UINT16_MAX, .snmp_column = 31},
    [PORT_RECEIVE_REMOTE_PHYSICAL_ERRORS] = {
        COUNTER("receive_remote_physical_errors", "Packets that an earlier hop had marked as bad."),
        .ceiling = UINT16_MAX, .snmp_column = 32},
    [PORT_RECEIVE_SWITCH_RELAY_ERRORS] = {
        COUNTER("receive_switch_relay_errors", "Packets received that could not be forwarded."),
        .ceiling = UINT16_MAX, .snmp_column = 33},
    [PORT_TRANSMIT_DISCARDS] = {
        COUNTER("transmit_discards", "Packets dropped because the port was down or congested."),
        .ceiling = UINT16_MAX, .snmp_column = 34},
    [PORT_TRANSMIT_CONSTRAINT_ERRORS] = {
        COUNTER("transmit_constraint_errors", "Packets not sent because of a partition check."),
        .ceiling = UINT8_MAX, .snmp_column = 35},
    [PORT_RECEIVE_CONSTRAINT_ERRORS] = {
        COUNTER("receive_constraint_errors", "Packets refused by a partition check."),
        .ceiling = UINT8_MAX, .snmp_column = 36},
    [PORT_LOCAL_LINK_INTEGRITY_ERRORS] = {
        COUNTER("local_link_integrity_errors", "Times physical errors passed the port's threshold."),
        .ceiling = NIBBLE_MAX, .snmp_column = 37},
    [PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = {
        COUNTER("excessive_buffer_overrun_errors", "Times the receive buffer overran repeatedly."),
        .ceiling = NIBBLE_MAX, .snmp_column = 38},
    [PORT_VL15_DROPPED] = {
        COUNTER("vl15_dropped", "Subnet management packets dropped for lack of buffers."),
        .ceiling = UINT16_MAX, .snmp_column = 39},
    [PORT_TRANSMIT_WAIT] = {
        COUNTER("transmit_wait_ticks", "Ticks with data queued and none sent (PortXmitWait)."),
        .ceiling = UINT32_MAX, .snmp_column = 40},
    [PORT_QP1_DROPPED] = {
        COUNTER("qp1_dropped", "General management packets dropped for lack of buffers."),
        .ceiling = UINT16_MAX, .snmp_column = 41},
    [PORT_RECEIVE_DISCARDS] = {
        COUNTER("receive_discards", "Packets received and dropped, where the driver counts them."),
        .snmp_column = 42},
    [PORT_SATURATED] = {
        .name = "counter_saturated", .kind = METRIC_SATURATION,
        .help = "1 while the counter is stuck at its ceiling, and so blind; otherwise absent."},
};

static const struct column sm_columns[] = {
    [SM_INFO] = {INFO("Port GUID, LID and node of the master subnet manager.")},
    [SM_UP] = {GAUGE("up", "1 if the port has a subnet manager and it answered the last query.")},
    [SM_STATE] = {GAUGE("state", "0 inactive, 1 discovering, 2 standby, 3 master.")},
    [SM_PRIORITY] = {GAUGE("priority", "Priority in elections, 0 to 15.")},
    [SM_ACTIVITY] = {COUNTER("activity", "The subnet manager's 32-bit activity count.")},
    [SM_QUERY_TIME] = {
        GAUGE("last_query_timestamp_seconds", "When the subnet manager was last asked."),
        .decimals = 3},
};
/* clang-format on */

static const struct label port_labels[] = {
    [PORT_LABEL_DEVICE] = {.name = "device", .snmp_column = 1},
    [PORT_LABEL_PORT] = {.name = "port", .numeric = true, .snmp_column = 2},
    [PORT_LABEL_LINK_LAYER] = {.name = "link_layer", .snmp_column = 3},
    [PORT_LABEL_SPEED] = {.name = "speed", .snmp_column = 4},
    [PORT_LABEL_LID] = {.name = "lid", .numeric = true, .snmp_column = 10},
    [PORT_LABEL_GUID] = {.name = "port_guid", .snmp_column = 11},
    [PORT_LABEL_NETDEV] = {.name = "netdev", .snmp_column = 12},
    [PORT_LABEL_PEER_GUID] = {.name = "peer_guid", .snmp_column = 13},
    [PORT_LABEL_PEER_NODE] = {.name = "peer_node", .snmp_column = 14},
    [PORT_LABEL_PEER_PORT] = {.name = "peer_port", .numeric = true, .snmp_column = 15},
};

const struct table_schema port_schema = {
    .prefix = "infiniband_port_",
    .title = "Ports",
    LABELS(port_labels, 2),
    COLUMNS(port_columns),
    .snmp_table = 4,
};

static const struct label hw_labels[] = {{.name = "NAME"}, {.name = "device"}, {.name = "port"}};
static const struct column hw_columns[] = {{COUNTER("", "From the driver's hw_counters.")}};

const struct table_schema port_hw_schema = {
    .prefix = "infiniband_port_hw_",
    .title = "The driver's counters for a port",
    LABELS(hw_labels, 3),
    .named_by_first_label = true,
    COLUMNS(hw_columns),
};

static const struct label sm_labels[] = {
    [SM_LABEL_DEVICE] = {.name = "device"}, [SM_LABEL_PORT] = {.name = "port", .numeric = true},
    [SM_LABEL_GUID] = {.name = "guid"},     [SM_LABEL_LID] = {.name = "lid", .numeric = true},
    [SM_LABEL_NODE] = {.name = "node"},
};

const struct table_schema sm_schema = {
    .prefix = "infiniband_sm_",
    .title = "The master subnet manager, as a port sees it",
    LABELS(sm_labels, 2),
    COLUMNS(sm_columns),
};
