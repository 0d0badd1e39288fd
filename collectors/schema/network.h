/* The network interfaces on top of RDMA ports: IPoIB, bonds and Ethernet. */
#pragma once

#include "collectors/registry/descriptor.h"

/* A 4096-byte InfiniBand MTU less the IPoIB header. Only connected mode can go higher. */
enum { IPOIB_LARGEST_DATAGRAM_MTU = 4092 };

enum ipoib_column {
    IPOIB_INFO,
    IPOIB_CONNECTED_MODE,
    IPOIB_MTU,
    IPOIB_EXPECTED_CONNECTED_MODE,
    IPOIB_EXPECTED_MTU,
    IPOIB_PKEY,
    IPOIB_IF_INDEX,
    IPOIB_ENABLED,
    IPOIB_CARRIER,
    IPOIB_CARRIER_CHANGES,
    IPOIB_RECEIVE_BYTES,
    IPOIB_TRANSMIT_BYTES,
    IPOIB_RECEIVE_PACKETS,
    IPOIB_TRANSMIT_PACKETS,
    IPOIB_RECEIVE_ERRORS,
    IPOIB_TRANSMIT_ERRORS,
    IPOIB_RECEIVE_DROPS,
    IPOIB_TRANSMIT_DROPS,
    IPOIB_PKEY_MISSING,
};

enum ipoib_label {
    IPOIB_LABEL_NETDEV,
    IPOIB_LABEL_DEVICE,
    IPOIB_LABEL_PORT,
    IPOIB_LABEL_MODE,
    IPOIB_LABEL_PKEY,
    IPOIB_LABEL_PARENT,
};

extern const struct table_schema ipoib_schema;

enum tcp_column { TCP_RECEIVE_BUFFER_MAX, TCP_TRANSMIT_BUFFER_MAX, TCP_EXPECTED_BUFFER_MAX };

extern const struct table_schema tcp_schema;

enum bond_column {
    BOND_INFO,
    BOND_UP,
    BOND_MEMBERS,
    BOND_MEMBERS_UP,
    BOND_AGGREGATOR,
    BOND_MONITORED,
    BOND_STUCK,
};
enum bond_label { BOND_LABEL_BOND, BOND_LABEL_MODE, BOND_LABEL_ACTIVE_MEMBER, BOND_LABEL_PRIMARY };

extern const struct table_schema bond_schema;

enum bond_member_column {
    MEMBER_INFO,
    MEMBER_UP,
    MEMBER_MII_UP,
    MEMBER_ACTIVE,
    MEMBER_LINK_FAILURES,
    MEMBER_SPEED,
    MEMBER_AGGREGATOR,
    MEMBER_EXPECTED_SPEED,
    MEMBER_HAS_ADDRESS,
};

enum bond_member_label { MEMBER_LABEL_BOND, MEMBER_LABEL_MEMBER, MEMBER_LABEL_MII_STATUS };

extern const struct table_schema bond_member_schema;

enum ethernet_column {
    ETHERNET_SPEED,
    ETHERNET_RECEIVE_PAUSE_ENABLED,
    ETHERNET_TRANSMIT_PAUSE_ENABLED,
    ETHERNET_RECEIVE_PAUSE_FRAMES,
    ETHERNET_TRANSMIT_PAUSE_FRAMES,
    ETHERNET_CRC_ERRORS,
    ETHERNET_SYMBOL_ERRORS,
    ETHERNET_PCS_SYMBOL_ERRORS,
    ETHERNET_FEC_CORRECTIONS,
    ETHERNET_FEC_CORRECTED_BLOCKS,
    ETHERNET_FEC_UNCORRECTABLE_BLOCKS,
    ETHERNET_RECEIVE_DISCARDS,
    ETHERNET_TRANSMIT_DISCARDS,
    ETHERNET_LINK_DOWNED,
};

/* Keyed by device, port and interface. */
extern const struct table_schema ethernet_schema;

enum ethernet_priority_column {
    PRIORITY_RECEIVE_PAUSE_FRAMES,
    PRIORITY_TRANSMIT_PAUSE_FRAMES,
    PRIORITY_RECEIVE_PAUSE_TIME,
    PRIORITY_TRANSMIT_PAUSE_TIME,
    PRIORITY_RECEIVE_DISCARDS,
    PRIORITY_ECN_MARKED,
};

/* Keyed by device, port, interface and priority. */
extern const struct table_schema ethernet_priority_schema;
