#include "collectors/schema/network.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column ipoib_columns[] = {
    [IPOIB_INFO] = {INFO("Mode and P_Key of the interface, and the parent of a child.")},
    [IPOIB_CONNECTED_MODE] = {GAUGE("connected_mode", "1 in connected mode, 0 in datagram mode.")},
    [IPOIB_MTU] = {GAUGE("mtu_bytes", "MTU of the interface.")},
    [IPOIB_EXPECTED_CONNECTED_MODE] = {GAUGE("expected_connected_mode", "From expect.ipoib-mode.")},
    [IPOIB_EXPECTED_MTU] = {GAUGE("expected_mtu_bytes", "From expect.ipoib-mtu.")},
    [IPOIB_PKEY] = {GAUGE("pkey", "P_Key, with its membership bit.")},
    [IPOIB_ENABLED] = {GAUGE("enabled", "1 if the interface is set up.")},
    [IPOIB_CARRIER] = {GAUGE("carrier", "1 if the interface is set up and has carrier.")},
    [IPOIB_CARRIER_CHANGES] = {COUNTER("carrier_changes", "Times the carrier came or went.")},
    [IPOIB_RECEIVE_BYTES] = {COUNTER("receive_bytes", "IP data received.")},
    [IPOIB_TRANSMIT_BYTES] = {COUNTER("transmit_bytes", "IP data sent.")},
    [IPOIB_RECEIVE_PACKETS] = {COUNTER("receive_packets", "IP packets received.")},
    [IPOIB_TRANSMIT_PACKETS] = {COUNTER("transmit_packets", "IP packets sent.")},
    [IPOIB_RECEIVE_ERRORS] = {COUNTER("receive_errors", "Errors in receiving.")},
    [IPOIB_TRANSMIT_ERRORS] = {COUNTER("transmit_errors", "Errors in sending.")},
    [IPOIB_RECEIVE_DROPS] = {COUNTER("receive_drops", "Packets received and dropped.")},
    [IPOIB_TRANSMIT_DROPS] = {COUNTER("transmit_drops", "Packets dropped before sending.")},
};

static const struct column bond_columns[] = {
    [BOND_INFO] = {INFO("Mode, active member and preferred member of the bond.")},
    [BOND_UP] = {GAUGE("up", "1 if the bond has carrier.")},
    [BOND_MEMBERS] = {GAUGE("members", "Members configured.")},
    [BOND_MEMBERS_UP] = {GAUGE("members_up", "Members that can carry traffic.")},
    [BOND_AGGREGATOR] = {GAUGE("aggregator_id", "The active LACP aggregator.")},
};

static const struct column member_columns[] = {
    [MEMBER_INFO] = {INFO("MII state of the member, in the driver's words.")},
    [MEMBER_UP] = {GAUGE("up", "1 if MII is up and, under LACP, the aggregator is the active one.")},
    [MEMBER_MII_UP] = {GAUGE("mii_up", "1 if the bond sees the member's link as up.")},
    [MEMBER_ACTIVE] = {GAUGE("active", "1 if the member is active, 0 if it is a backup.")},
    [MEMBER_LINK_FAILURES] = {COUNTER("link_failures", "Times the bond saw the link fail.")},
    [MEMBER_SPEED] = {GAUGE("speed_bytes_per_second", "Speed of the member's link.")},
    [MEMBER_AGGREGATOR] = {GAUGE("aggregator_id", "The member's LACP aggregator.")},
};

static const struct column ethernet_columns[] = {
    [ETHERNET_SPEED] = {GAUGE("speed_bytes_per_second", "Link speed. Absent without carrier.")},
    [ETHERNET_RECEIVE_PAUSE_ENABLED] = {
        GAUGE("receive_pause_enabled", "1 if the port obeys link-wide pause frames.")},
    [ETHERNET_TRANSMIT_PAUSE_ENABLED] = {
        GAUGE("transmit_pause_enabled", "1 if the port may send link-wide pause frames.")},
    [ETHERNET_RECEIVE_PAUSE_FRAMES] = {COUNTER("receive_pause_frames", "Pause frames received.")},
    [ETHERNET_TRANSMIT_PAUSE_FRAMES] = {COUNTER("transmit_pause_frames", "Pause frames sent.")},
    [ETHERNET_CRC_ERRORS] = {COUNTER("crc_errors", "Frames received with a bad checksum.")},
    [ETHERNET_SYMBOL_ERRORS] = {COUNTER("symbol_errors", "Frames received with an invalid symbol.")},
    [ETHERNET_PCS_SYMBOL_ERRORS] = {
        COUNTER("pcs_symbol_errors", "Symbol errors that FEC did not correct.")},
    [ETHERNET_FEC_CORRECTIONS] = {COUNTER("fec_corrections", "Bits that FEC corrected.")},
    [ETHERNET_FEC_CORRECTED_BLOCKS] = {COUNTER("fec_corrected_blocks", "Blocks that FEC corrected.")},
    [ETHERNET_FEC_UNCORRECTABLE_BLOCKS] = {
        COUNTER("fec_uncorrectable_blocks", "Blocks that FEC could not correct.")},
    [ETHERNET_RECEIVE_DISCARDS] = {
        COUNTER("receive_discards", "Good frames dropped at the port, mostly for lack of buffers.")},
    [ETHERNET_TRANSMIT_DISCARDS] = {COUNTER("transmit_discards", "Frames dropped before sending.")},
    [ETHERNET_LINK_DOWNED] = {COUNTER("link_downed", "Times the link went down.")},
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
    [IPOIB_LABEL_NETDEV] = {.name = "netdev"},
    [IPOIB_LABEL_DEVICE] = {.name = "device"},
    [IPOIB_LABEL_PORT] = {.name = "port", .numeric = true},
    [IPOIB_LABEL_MODE] = {.name = "mode"},
    [IPOIB_LABEL_PKEY] = {.name = "pkey"},
    [IPOIB_LABEL_PARENT] = {.name = "parent"},
};

const struct table_schema ipoib_schema = {
    .prefix = "infiniband_ipoib_",
    .title = "IPoIB interfaces",
    LABELS(ipoib_labels, 3),
    COLUMNS(ipoib_columns),
};

static const struct label bond_labels[] = {
    [BOND_LABEL_BOND] = {.name = "bond"},
    [BOND_LABEL_MODE] = {.name = "mode"},
    [BOND_LABEL_ACTIVE_MEMBER] = {.name = "active_member"},
    [BOND_LABEL_PRIMARY] = {.name = "primary"},
};

const struct table_schema bond_schema = {
    .prefix = "infiniband_bond_",
    .title = "Bonds",
    LABELS(bond_labels, 1),
    COLUMNS(bond_columns),
};

static const struct label member_labels[] = {
    [MEMBER_LABEL_BOND] = {.name = "bond"},
    [MEMBER_LABEL_MEMBER] = {.name = "member"},
    [MEMBER_LABEL_MII_STATUS] = {.name = "mii_status"},
};

const struct table_schema bond_member_schema = {
    .prefix = "infiniband_bond_member_",
    .title = "Members of bonds",
    LABELS(member_labels, 2),
    COLUMNS(member_columns),
};

static const struct label ethernet_labels[] = {
    {.name = "device"},
    {.name = "port", .numeric = true},
    {.name = "netdev"},
    {.name = "priority", .numeric = true},
};

const struct table_schema ethernet_schema = {
    .prefix = "infiniband_ethernet_",
    .title = "Ports in Ethernet mode",
    .labels = ethernet_labels,
    .label_count = 3,
    .key_count = 3,
    COLUMNS(ethernet_columns),
};

const struct table_schema ethernet_priority_schema = {
    .prefix = "infiniband_ethernet_priority_",
    .title = "Ethernet priorities",
    LABELS(ethernet_labels, 4),
    COLUMNS(priority_columns),
};
