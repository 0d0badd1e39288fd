#include "collectors/schema/network.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column ipoib_columns[] = {
    [IPOIB_INFO] = {INFO("Mode and P_Key of the interface, and the parent of a child.")},
    [IPOIB_CONNECTED_MODE] = {GAUGE("connected_mode", "1 in connected mode, 0 in datagram mode.")},
    [IPOIB_MTU] = {GAUGE("mtu_bytes", "MTU of the interface."), .snmp_column = 8},
    [IPOIB_EXPECTED_CONNECTED_MODE] = {GAUGE("expected_connected_mode",
              "1 if expect.ipoib-mode is connected, 0 if it is datagram.")},
    [IPOIB_EXPECTED_MTU] = {GAUGE("expected_mtu_bytes", "The MTU that expect.ipoib-mtu requires.")},
    [IPOIB_PKEY] = {GAUGE("pkey", "P_Key, with its membership bit.")},
    [IPOIB_IF_INDEX] = {
        GAUGE("if_index", "The kernel's index of the interface, which is its ifIndex."),
        SNMP(7, IF_INDEX)},
    [IPOIB_ENABLED] = {GAUGE("enabled", "1 if the interface is administratively up."), .snmp_column = 9},
    [IPOIB_CARRIER] = {
        GAUGE("carrier", "1 if the interface is administratively up and has carrier."), .snmp_column = 10},
    [IPOIB_CARRIER_CHANGES] = {
        COUNTER("carrier_changes", "Times the carrier came or went."), .snmp_column = 11},
    [IPOIB_RECEIVE_BYTES] = {COUNTER("receive_bytes", "IP data received."), .snmp_column = 12},
    [IPOIB_TRANSMIT_BYTES] = {COUNTER("transmit_bytes", "IP data sent."), .snmp_column = 13},
    [IPOIB_RECEIVE_PACKETS] = {
        COUNTER("receive_packets", "IP packets received."), .snmp_column = 14},
    [IPOIB_TRANSMIT_PACKETS] = {
        COUNTER("transmit_packets", "IP packets sent."), .snmp_column = 15},
    [IPOIB_RECEIVE_ERRORS] = {
        COUNTER("receive_errors", "Errors in receiving."), .snmp_column = 16},
    [IPOIB_TRANSMIT_ERRORS] = {
        COUNTER("transmit_errors", "Errors in sending."), .snmp_column = 17},
    [IPOIB_RECEIVE_DROPS] = {
        COUNTER("receive_drops", "Packets received and dropped."), .snmp_column = 18},
    [IPOIB_TRANSMIT_DROPS] = {
        COUNTER("transmit_drops", "Packets dropped before sending."), .snmp_column = 19},
    [IPOIB_PKEY_MISSING] = {
        GAUGE("pkey_missing", "1 while the interface has no carrier and its Active port lacks the P_Key."),
        SNMP(20, FLAG)},
};

static const struct column tcp_columns[] = {
    [TCP_RECEIVE_BUFFER_MAX] = {
        GAUGE("receive_buffer_max_bytes", "The largest receive buffer that a socket may ask for (rmem_max)."),
        .snmp_column = 1},
    [TCP_TRANSMIT_BUFFER_MAX] = {
        GAUGE("transmit_buffer_max_bytes", "The largest send buffer that a socket may ask for (wmem_max)."),
        .snmp_column = 2},
    [TCP_EXPECTED_BUFFER_MAX] = {GAUGE("expected_buffer_max_bytes",
              "The minimum that expect.tcp-buffer requires.")},
};

static const struct column bond_columns[] = {
    [BOND_INFO] = {INFO("Mode, active member and preferred member of the bond.")},
    [BOND_UP] = {GAUGE("up", "1 if the bond has carrier."), .snmp_column = 5},
    [BOND_MEMBERS] = {GAUGE("members", "Members configured."), .snmp_column = 6},
    [BOND_MEMBERS_UP] = {GAUGE("members_up", "Members that can carry traffic."), .snmp_column = 7},
    [BOND_AGGREGATOR] = {GAUGE("aggregator_id", "The active LACP aggregator."), .snmp_column = 8},
    [BOND_MONITORED] = {
        GAUGE("monitored", "1 if the bond watches its members' links, by MII or by ARP."), .snmp_column = 9},
    [BOND_STUCK] = {
        GAUGE("stuck", "1 while the bond sends through a dead member, because link monitoring is off."),
        SNMP(10, FLAG)},
};

static const struct column member_columns[] = {
    [MEMBER_INFO] = {INFO("MII state of the member, in the driver's words.")},
    [MEMBER_UP] = {
        GAUGE("up", "1 if the member has a link and, under LACP, is in the active aggregator."),
        .snmp_column = 4},
    [MEMBER_MII_UP] = {GAUGE("mii_up", "1 if the bond sees the member's link as up.")},
    [MEMBER_ACTIVE] = {
        GAUGE("active", "1 if the member is active, 0 if it is a backup."), .snmp_column = 5},
    [MEMBER_LINK_FAILURES] = {
        COUNTER("link_failures", "Times the bond saw the link fail."), .snmp_column = 6},
    [MEMBER_SPEED] = {
        GAUGE("speed_bytes_per_second", "Speed of the member's link."), SNMP(7, MBPS)},
    [MEMBER_AGGREGATOR] = {
        GAUGE("aggregator_id", "The member's LACP aggregator."), .snmp_column = 8},
    [MEMBER_EXPECTED_SPEED] = {
        GAUGE("expected_speed_bytes_per_second",
              "Speed of the fastest comparable member, which this member should match."),
        SNMP(9, MBPS)},
    [MEMBER_HAS_ADDRESS] = {
        GAUGE("has_address", "1 if the member has an IP address of its own."), .snmp_column = 10},
};

static const struct column ethernet_columns[] = {
    [ETHERNET_SPEED] = {
        GAUGE("speed_bytes_per_second", "Link speed. Absent without carrier."), SNMP(4, MBPS)},
    [ETHERNET_RECEIVE_PAUSE_ENABLED] = {
        GAUGE("receive_pause_enabled", "1 if the port obeys link-wide pause frames."),
        .snmp_column = 5},
    [ETHERNET_TRANSMIT_PAUSE_ENABLED] = {
        GAUGE("transmit_pause_enabled", "1 if the port may send link-wide pause frames."),
        .snmp_column = 6},
    [ETHERNET_RECEIVE_PAUSE_FRAMES] = {
        COUNTER("receive_pause_frames", "Pause frames received."), .snmp_column = 7},
    [ETHERNET_TRANSMIT_PAUSE_FRAMES] = {
        COUNTER("transmit_pause_frames", "Pause frames sent."), .snmp_column = 8},
    [ETHERNET_CRC_ERRORS] = {
        COUNTER("crc_errors", "Frames received with a bad checksum."), .snmp_column = 9},
    [ETHERNET_SYMBOL_ERRORS] = {
        COUNTER("symbol_errors", "Frames received with an invalid symbol."), .snmp_column = 10},
    [ETHERNET_PCS_SYMBOL_ERRORS] = {
        COUNTER("pcs_symbol_errors", "Symbol errors that FEC did not correct."),
        .snmp_column = 11},
    [ETHERNET_FEC_CORRECTIONS] = {
        COUNTER("fec_corrections", "Bits that FEC corrected."), .snmp_column = 12},
    [ETHERNET_FEC_CORRECTED_BLOCKS] = {
        COUNTER("fec_corrected_blocks", "Blocks that FEC corrected."), .snmp_column = 13},
    [ETHERNET_FEC_UNCORRECTABLE_BLOCKS] = {
        COUNTER("fec_uncorrectable_blocks", "Blocks that FEC could not correct."),
        .snmp_column = 14},
    [ETHERNET_RECEIVE_DISCARDS] = {
        COUNTER("receive_discards", "Good frames dropped at the port, mostly for lack of buffers."),
        .snmp_column = 15},
    [ETHERNET_TRANSMIT_DISCARDS] = {
        COUNTER("transmit_discards", "Frames dropped before sending."), .snmp_column = 16},
    [ETHERNET_LINK_DOWNED] = {
        COUNTER("link_downed", "Times the link went down."), .snmp_column = 17},
};

static const struct column priority_columns[] = {
    [PRIORITY_RECEIVE_PAUSE_FRAMES] = {COUNTER("receive_pause_frames", "PFC frames received.")},
    [PRIORITY_TRANSMIT_PAUSE_FRAMES] = {COUNTER("transmit_pause_frames", "PFC frames sent.")},
    [PRIORITY_RECEIVE_PAUSE_TIME] = {
        COUNTER("receive_pause_seconds", "Time that the far end paused this port."), .decimals = 6},
    [PRIORITY_TRANSMIT_PAUSE_TIME] = {
        COUNTER("transmit_pause_seconds", "Time that this port paused the far end."), .decimals = 6},
    [PRIORITY_RECEIVE_DISCARDS] = {COUNTER("receive_discards", "Frames dropped for lack of buffers.")},
    [PRIORITY_ECN_MARKED] = {COUNTER("ecn_marked_packets", "Packets that the adapter marked.")},
};
/* clang-format on */

static const struct label ipoib_labels[] = {
    [IPOIB_LABEL_NETDEV] = {.name = "netdev", SNMP_LABEL(1, "The name of the interface.")},
    [IPOIB_LABEL_DEVICE] = {.name = "device",
                            .unindexed = true,
                            SNMP_LABEL(2, "The interface's RDMA device.")},
    [IPOIB_LABEL_PORT] = {.name = "port",
                          .numeric = true,
                          .unindexed = true,
                          SNMP_LABEL(3, "The port number.")},
    [IPOIB_LABEL_MODE] = {.name = "mode", SNMP_LABEL(4, "The IPoIB mode: datagram or connected.")},
    [IPOIB_LABEL_PKEY] = {.name = "pkey",
                          SNMP_LABEL(5, "The P_Key with its membership bit, such as 0xffff.")},
    [IPOIB_LABEL_PARENT] = {.name = "parent",
                            SNMP_LABEL(6, "The interface that a child was made from.")},
};

const struct table_schema ipoib_schema = {
    .prefix = "infiniband_ipoib_",
    .title = "IPoIB interfaces",
    LABELS(ipoib_labels, 3),
    COLUMNS(ipoib_columns),
    SNMP_TABLE(8, "Ipoib", "An IPoIB interface or P_Key child of this host."),
};

const struct table_schema tcp_schema = {
    .prefix = "infiniband_tcp_",
    .title = "TCP buffer limits, which bound IPoIB's throughput",
    COLUMNS(tcp_columns),
    SNMP_TABLE(24, "Tcp", "This host's socket buffer limits."),
};

static const struct label bond_labels[] = {
    [BOND_LABEL_BOND] = {.name = "bond", SNMP_LABEL(1, "The name of the bond.")},
    [BOND_LABEL_MODE] = {.name = "mode",
                         SNMP_LABEL(2, "The bonding mode, such as active-backup or 802.3ad.")},
    [BOND_LABEL_ACTIVE_MEMBER] =
        {.name = "active_member",
         SNMP_LABEL(3, "The member that carries the traffic, in modes that have one.")},
    [BOND_LABEL_PRIMARY] = {.name = "primary", SNMP_LABEL(4, "The member that is preferred.")},
};

const struct table_schema bond_schema = {
    .prefix = "infiniband_bond_",
    .title = "Bonds",
    LABELS(bond_labels, 1),
    COLUMNS(bond_columns),
    SNMP_TABLE(9, "Bond", "A bond of IPoIB or Ethernet interfaces."),
};

static const struct label member_labels[] = {
    [MEMBER_LABEL_BOND] = {.name = "bond", SNMP_LABEL(1, "The name of the bond.")},
    [MEMBER_LABEL_MEMBER] = {.name = "member", SNMP_LABEL(2, "The name of the member.")},
    [MEMBER_LABEL_MII_STATUS] = {.name = "mii_status",
                                 SNMP_LABEL(3, "The member's MII status, such as up or down.")},
};

const struct table_schema bond_member_schema = {
    .prefix = "infiniband_bond_member_",
    .title = "Members of bonds",
    LABELS(member_labels, 2),
    COLUMNS(member_columns),
    SNMP_TABLE(10, "BondMember", "An interface that belongs to a bond."),
};

static const struct label ethernet_labels[] = {
    {.name = "device", SNMP_LABEL(1, "The RDMA device, such as mlx5_0.")},
    {.name = "port", .numeric = true, SNMP_LABEL(2, "The port number.")},
    {.name = "netdev", .unindexed = true, SNMP_LABEL(3, "The port's network interface.")},
    {.name = "priority", .numeric = true},
};

const struct table_schema ethernet_schema = {
    .prefix = "infiniband_ethernet_",
    .title = "Ports in Ethernet mode",
    .labels = ethernet_labels,
    .label_count = 3,
    .key_count = 3,
    COLUMNS(ethernet_columns),
    SNMP_TABLE(12, "Ethernet", "A port that runs RoCE or iWARP, as ethtool sees it."),
};

const struct table_schema ethernet_priority_schema = {
    .prefix = "infiniband_ethernet_priority_",
    .title = "Ethernet priorities",
    LABELS(ethernet_labels, 4),
    COLUMNS(priority_columns),
};
