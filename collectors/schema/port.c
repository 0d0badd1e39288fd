#include "collectors/schema/port.h"

#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/schema/compact.h"
#include "collectors/schema/schema.h"

#include <fnmatch.h>

enum {
    NIBBLE_MAX = 15,
    BYTES_PER_WORD = 4, /* data counters count 4-byte words, whatever the link's width */
};

/* clang-format off */
static const struct column port_columns[] = {
    [PORT_INFO] = {
        INFO("Link layer, speed, addresses and far end of the port, and on a host its role.")},
    [PORT_STATE] = {
        GAUGE("state", "Logical state: 1 Down, 2 Init, 3 Armed, 4 Active."), SNMP(5, PORT_STATE)},
    [PORT_PHYSICAL_STATE] = {
        GAUGE("physical_state", "Physical state: 1 Sleep, 2 Polling, 3 Disabled, 4 Training, "
                                "5 LinkUp, 6 LinkErrorRecovery, 7 PhyTest."),
        SNMP(6, PHYSICAL_STATE)},
    [PORT_LANES] = {
        GAUGE("lanes", "Lanes in use. Absent while the link is down."),
        .snmp_column = 7},
    [PORT_RATE] = {
        GAUGE("rate_bytes_per_second", "Data rate after line coding. Absent while the link is down."),
        SNMP(8, MBPS)},
    [PORT_EXPECTED_RATE] = {
        GAUGE("expected_rate_bytes_per_second", "Data rate that is normal for the link, up or down."),
        SNMP(16, MBPS)},
    [PORT_EXPECTED_UP] = {
        GAUGE("expected_up", "1 if the port was up before, or expect.ports names it."),
        SNMP(60, FLAG)},
    [PORT_SECONDARY] = {
        GAUGE("secondary", "1 if the port raises no alerts, because its role is not cable.")},
    [PORT_WRONG_LINK_LAYER] = {
        GAUGE("wrong_link_layer",
              "1 while the port's link layer differs from the baseline or from expect.link-layer."),
        SNMP(64, FLAG)},
    [PORT_SWITCH_LOST] = {
        GAUGE("switch_lost", "1 while the link is down because the switch at either end is lost.")},
    [PORT_UNCONFIGURED] = {
        GAUGE("unconfigured", "1 while the link is not Active, though the subnet and both ends work.")},
    [PORT_LIMITED] = {
        GAUGE("limited_by_configuration",
              "1 if the link is, and always was, configured below what both ends support."),
        SNMP(62, FLAG)},
    [PORT_UNDERUSED] = {
        GAUGE("underused", "1 if both ports support a higher rate than the link has ever reached."),
        SNMP(63, FLAG)},
    [PORT_STALLED] = {
        GAUGE("stalled_ratio", "The share of the link's capacity that was lost to waiting between the last two "
                               "sweeps. Only on switches whose tick is known."),
        .decimals = 4, SNMP(65, PER_TEN_THOUSAND)},
    [PORT_DISPLACED] = {
        GAUGE("displaced", "1 while the port has no link, and another cable has taken the place of the port's cable.")},
    [PORT_CABLING_CHANGED] = {
        GAUGE("cabling_changed", "1 while the port, or its expected peer, is cabled elsewhere."),
        SNMP(61, FLAG)},
    [PORT_PEER_UNRESPONSIVE] = {
        GAUGE("peer_unresponsive", "1 while the link is up but its far end does not answer.")},
    [PORT_PEER_DUPLICATE] = {
        GAUGE("peer_duplicate", "1 while the far end has a GUID and port that were also found elsewhere.")},
    [PORT_CLEARS] = {
        COUNTER("outside_clears", "Times another program was seen to clear counters; absent while 0.")},
    [PORT_DISCONTINUITY] = {
        GAUGE("discontinuity_timestamp_seconds", "When a counter of the port was last seen to fall, if ever."),
        .decimals = 3, SNMP(18, TIME_STAMP)},
    [PORT_IF_INDEX] = {
        GAUGE("if_index", "The kernel's index of the port's network interface, which is its ifIndex."),
        SNMP(19, IF_INDEX)},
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
#define DETAIL(column, ending, text) {COUNTER(ending, text), .ceiling = UINT16_MAX, .snmp_column = (column)}
    [PORT_RECEIVE_LOCAL_PHYSICAL_ERRORS] =
        DETAIL(43, "receive_local_physical_errors", "Receive errors caused by bad checksums or symbols."),
    [PORT_RECEIVE_MALFORMED_PACKETS] =
        DETAIL(44, "receive_malformed_packets",
              "Receive errors caused by a bad length, version or virtual lane."),
    [PORT_RECEIVE_BUFFER_OVERRUNS] =
        DETAIL(45, "receive_buffer_overruns", "Receive errors caused by buffer overruns."),
    [PORT_RECEIVE_DLID_MAPPING_ERRORS] =
        DETAIL(46, "receive_dlid_mapping_errors",
              "Relay errors caused by having no route to the destination LID."),
    [PORT_RECEIVE_VL_MAPPING_ERRORS] =
        DETAIL(47, "receive_vl_mapping_errors",
              "Relay errors caused by having no virtual lane for the packet."),
    [PORT_RECEIVE_LOOPING_ERRORS] =
        DETAIL(48, "receive_looping_errors", "Relay errors caused by a route back out of the same port."),
    [PORT_TRANSMIT_INACTIVE_DISCARDS] =
        DETAIL(49, "transmit_inactive_discards", "Packets discarded because the port was not active."),
    [PORT_TRANSMIT_MTU_DISCARDS] =
        DETAIL(50, "transmit_mtu_discards", "Packets discarded because they exceeded the far end's MTU."),
    [PORT_TRANSMIT_LIFETIME_DISCARDS] =
        DETAIL(51, "transmit_lifetime_discards", "Packets discarded after too long in the switch."),
    [PORT_TRANSMIT_HEAD_OF_QUEUE_DISCARDS] =
        DETAIL(52, "transmit_head_of_queue_discards",
              "Packets discarded after too long at the head of a queue."),
    [PORT_FEC_CORRECTED_BLOCKS] = {
        COUNTER("fec_corrected_blocks", "Blocks that FEC corrected, which is normal."),
        .ceiling = UINT32_MAX, .snmp_column = 53},
    [PORT_FEC_UNCORRECTABLE_BLOCKS] = {
        COUNTER("fec_uncorrectable_blocks", "Blocks that FEC could not correct."),
        .ceiling = UINT32_MAX, .snmp_column = 54},
    [PORT_FEC_CORRECTED_SYMBOLS] = {
        COUNTER("fec_corrected_symbols", "Symbols that Reed-Solomon FEC corrected."),
        .ceiling = UINT32_MAX, .snmp_column = 55},
    [PORT_SATURATED] = {
        .name = "counter_saturated", .kind = METRIC_SATURATION,
        .help = "1 while the counter is stuck at its maximum and cannot count new events; otherwise absent."},
};

static const struct column sm_columns[] = {
    [SM_INFO] = {INFO("Port GUID, LID and node of the master subnet manager.")},
    [SM_UP] = {
        GAUGE("up", "1 if the port's subnet manager answered the last query as the master."),
        .snmp_column = 6},
    [SM_STATE] = {
        GAUGE("state", "0 inactive, 1 discovering, 2 standby, 3 master."), SNMP(7, SM_STATE)},
    [SM_PRIORITY] = {GAUGE("priority", "Priority in elections, 0 to 15."), .snmp_column = 8},
    [SM_ACTIVITY] = {
        COUNTER("activity", "The subnet manager's 32-bit activity count."), .snmp_column = 9},
    [SM_QUERY_TIME] = {
        GAUGE("last_query_timestamp_seconds", "When the subnet manager was last queried."),
        .decimals = 3},
};
/* clang-format on */

#define EXPECTED_PEER_LABELS                                                                       \
    {.name = "expected_peer_guid"}, {.name = "expected_peer_node"},                                \
    {                                                                                              \
        .name = "expected_peer_port", .numeric = true                                              \
    }

static const struct label port_labels[] = {
    [PORT_LABEL_DEVICE] = {.name = "device", SNMP_LABEL(1, "The RDMA device, such as mlx5_0.")},
    [PORT_LABEL_PORT] = {.name = "port", .numeric = true, SNMP_LABEL(2, "The port number.")},
    [PORT_LABEL_LINK_LAYER] = {.name = "link_layer", SNMP_LABEL(3, "InfiniBand or Ethernet.")},
    [PORT_LABEL_SPEED] =
        {.name = "speed",
         SNMP_LABEL(
             4,
             "The lane speed, such as HDR, or an Ethernet speed. Absent while the link is down.")},
    [PORT_LABEL_LID] = {.name = "lid", .numeric = true, SNMP_LABEL(10, "The port's base LID.")},
    [PORT_LABEL_GUID] = {.name = "port_guid", SNMP_LABEL(11, "The port's GUID.")},
    [PORT_LABEL_NETDEV] = {.name = "netdev", SNMP_LABEL(12, "The port's network interface.")},
    [PORT_LABEL_PEER_GUID] = {.name = "peer_guid",
                              SNMP_LABEL(13,
                                         "The node GUID of the far end, as it is or last was.")},
    [PORT_LABEL_PEER_NODE] = {.name = "peer_node",
                              SNMP_LABEL(14, "The name of the node at the far end.")},
    [PORT_LABEL_PEER_PORT] = {.name = "peer_port",
                              .numeric = true,
                              SNMP_LABEL(15, "The port at the far end.")},
    [PORT_LABEL_EXPECTED_LINK] =
        {.name = "expected_link",
         SNMP_LABEL(17, "The width and speed that are normal for the link, such as 4X HDR.")},
    [PORT_LABEL_ROLE] = {.name = "role",
                         SNMP_LABEL(65,
                                    "What the port is for, such as cable or virtual_function.")},
    [PORT_LABEL_PARENT] = {.name = "parent_device"},
    [PORT_LABEL_EXPECTED_LINK_LAYER] = {.name = "expected_link_layer"},
    [PORT_LABEL_EXPECTED_PEER] = EXPECTED_PEER_LABELS,
};

const struct table_schema port_schema = {
    .prefix = "infiniband_port_",
    .title = "Ports",
    LABELS(port_labels, 2),
    COLUMNS(port_columns),
    .unused_columns = (BIT(PORT_ALL_PMA_COUNTERS) - BIT(PORT_PMA_COUNTERS)) | BIT(PORT_CLEARS) |
                      BIT(PORT_LIMITED) | BIT(PORT_PEER_UNRESPONSIVE) | BIT(PORT_PEER_DUPLICATE) |
                      BIT(PORT_SWITCH_LOST) | BIT(PORT_UNCONFIGURED) | BIT(PORT_UNDERUSED) |
                      BIT(PORT_DISPLACED) | BIT(PORT_STALLED),
    SNMP_TABLE(4, "Port", "A port of an RDMA device of this host."),
};

const char *const port_role_names[] = {
    [ROLE_CABLE] = "cable",
    [ROLE_NVSWITCH_BRIDGE] = "nvswitch_bridge",
    [ROLE_VIRTUAL_FUNCTION] = "virtual_function",
    [ROLE_REPRESENTOR] = "representor",
    [ROLE_CLOUD_FRONT_END] = "cloud_front_end",
    [ROLE_PLANE] = "plane",
    [ROLE_SOCKET_DIRECT] = "socket_direct",
    NULL,
};

enum port_role port_role_of(const struct table *ports, size_t row)
{
    unsigned role;

    return parse_choice(table_label(ports, row, PORT_LABEL_ROLE), port_role_names, &role)
               ? role
               : ROLE_CABLE;
}

bool port_is_down_with_link(const struct table *ports, size_t row)
{
    return table_value(ports, row, PORT_STATE) == LINK_DOWN &&
           table_value(ports, row, PORT_PHYSICAL_STATE) == PHYSICAL_LINK_UP &&
           strcmp(table_label(ports, row, PORT_LABEL_LINK_LAYER), "InfiniBand") == 0;
}

static const struct label end_labels[] = {
    [END_LABEL_GUID] = {.name = "guid", .is_guid = true, SNMP_LABEL(1, "The node's GUID.")},
    [END_LABEL_NODE] = {.name = "node",
                        .unindexed = true,
                        SNMP_LABEL(12,
                                   "The node's name from the name map, or else its description.")},
    [END_LABEL_PORT] = {.name = "port", .numeric = true, SNMP_LABEL(2, "The port number.")},
    [END_LABEL_SUBNET] = {.name = "subnet",
                          SNMP_LABEL(
                              3,
                              "The subnet's ID: its lowest switch GUID when it was first seen.")},
    [END_LABEL_LINK_LAYER] = {.name = "link_layer"},
    [END_LABEL_SPEED] = {.name = "speed",
                         SNMP_LABEL(4,
                                    "The lane speed, such as HDR. Absent while the link is down.")},
    [END_LABEL_LID] = {.name = "lid",
                       .numeric = true,
                       SNMP_LABEL(10, "The base LID of the port, or of its switch.")},
    [END_LABEL_LMC] = {.name = "lmc", .numeric = true},
    [END_LABEL_PORT_GUID] = {.name = "port_guid", SNMP_LABEL(11, "The GUID of an adapter's port.")},
    [END_LABEL_PEER_GUID] = {.name = "peer_guid",
                             SNMP_LABEL(13, "The node GUID of the far end, as it is or last was.")},
    [END_LABEL_PEER_NODE] = {.name = "peer_node",
                             SNMP_LABEL(14, "The name of the node at the far end.")},
    [END_LABEL_PEER_PORT] = {.name = "peer_port",
                             .numeric = true,
                             SNMP_LABEL(15, "The port at the far end.")},
    [END_LABEL_PEER_KIND] = {.name = "peer_kind"},
    [END_LABEL_CABLE] = {.name = "cable"},
    [END_LABEL_SIDE] = {.name = "side"},
    [END_LABEL_EXPECTED_LINK] =
        {.name = "expected_link",
         SNMP_LABEL(17, "The width and speed that are normal for the link, such as 4X HDR.")},
    [END_LABEL_POSSIBLE_LINK] = {.name = "possible_link"},
    [END_LABEL_EXPECTED_PEER] = EXPECTED_PEER_LABELS,
};

const struct table_schema end_schema = {
    .prefix = "infiniband_fabric_port_",
    .title = "A fabric's ports: each end of each link that is or was up",
    LABELS(end_labels, 3),
    COLUMNS(port_columns),
    .unused_columns = BIT(PORT_RECEIVE_DISCARDS) | BIT(PORT_SM_LID) | BIT(PORT_EXPECTED_UP) |
                      BIT(PORT_IF_INDEX) | BIT(PORT_SECONDARY) | BIT(PORT_WRONG_LINK_LAYER),
    SNMP_TABLE(17, "FabricPort",
               "One end of a link that is or was up. Served only with snmp.fabric-ports."),
    .snmp_is_long = true,
    .abridgement = &compact_ends,
};

uint64_t port_counters_matching(const char *pattern)
{
    uint64_t matching = 0;

    for (unsigned i = 0; i < PORT_ALL_PMA_COUNTERS; i++) {
        char stem[64];

        text_copy(stem, column_stem_length(&port_columns[i]) + 1, port_columns[i].name);
        if (fnmatch(pattern, stem, FNM_CASEFOLD) == 0 ||
            fnmatch(pattern, port_columns[i].name, FNM_CASEFOLD) == 0)
            matching |= BIT(i);
    }
    return matching;
}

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
    [SM_LABEL_DEVICE] = {.name = "device", SNMP_LABEL(1, "The RDMA device, such as mlx5_0.")},
    [SM_LABEL_PORT] = {.name = "port", .numeric = true, SNMP_LABEL(2, "The port number.")},
    [SM_LABEL_GUID] = {.name = "guid", SNMP_LABEL(3, "The port GUID of the subnet manager.")},
    [SM_LABEL_LID] = {.name = "lid", .numeric = true, SNMP_LABEL(4, "The subnet manager's LID.")},
    [SM_LABEL_NODE] = {.name = "node",
                       SNMP_LABEL(5, "The description of the subnet manager's node.")},
};

const struct table_schema sm_schema = {
    .prefix = "infiniband_sm_",
    .title = "The master subnet manager, as a port sees it",
    LABELS(sm_labels, 2),
    COLUMNS(sm_columns),
    SNMP_TABLE(11, "Sm",
               "A local port with an InfiniBand link, and that port's master subnet manager."),
};
