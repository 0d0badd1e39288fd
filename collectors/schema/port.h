/* A port, its counters, and the subnet manager that it sees. */
#pragma once

#include "collectors/base/link.h"
#include "collectors/registry/table.h"

enum port_column {
    /* The counters of the performance management agent (PMA) come first. */
    PORT_RECEIVE_BYTES,
    PORT_TRANSMIT_BYTES,
    PORT_RECEIVE_PACKETS,
    PORT_TRANSMIT_PACKETS,
    PORT_UNICAST_RECEIVE_PACKETS,
    PORT_UNICAST_TRANSMIT_PACKETS,
    PORT_MULTICAST_RECEIVE_PACKETS,
    PORT_MULTICAST_TRANSMIT_PACKETS,
    PORT_SYMBOL_ERRORS,
    PORT_LINK_ERROR_RECOVERIES,
    PORT_LINK_DOWNED,
    PORT_RECEIVE_ERRORS,
    PORT_RECEIVE_REMOTE_PHYSICAL_ERRORS,
    PORT_RECEIVE_SWITCH_RELAY_ERRORS,
    PORT_TRANSMIT_DISCARDS,
    PORT_TRANSMIT_CONSTRAINT_ERRORS,
    PORT_RECEIVE_CONSTRAINT_ERRORS,
    PORT_LOCAL_LINK_INTEGRITY_ERRORS,
    PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS,
    PORT_VL15_DROPPED,
    PORT_TRANSMIT_WAIT,
    PORT_QP1_DROPPED,
    PORT_PMA_COUNTERS,

    /* Those of its optional attributes, in their order there. */
    PORT_RECEIVE_LOCAL_PHYSICAL_ERRORS = PORT_PMA_COUNTERS,
    PORT_RECEIVE_MALFORMED_PACKETS,
    PORT_RECEIVE_BUFFER_OVERRUNS,
    PORT_RECEIVE_DLID_MAPPING_ERRORS,
    PORT_RECEIVE_VL_MAPPING_ERRORS,
    PORT_RECEIVE_LOOPING_ERRORS,
    PORT_TRANSMIT_INACTIVE_DISCARDS,
    PORT_TRANSMIT_MTU_DISCARDS,
    PORT_TRANSMIT_LIFETIME_DISCARDS,
    PORT_TRANSMIT_HEAD_OF_QUEUE_DISCARDS,
    PORT_FEC_CORRECTED_BLOCKS,
    PORT_FEC_UNCORRECTABLE_BLOCKS,
    PORT_FEC_CORRECTED_SYMBOLS,
    PORT_ALL_PMA_COUNTERS,

    PORT_RECEIVE_DISCARDS = PORT_ALL_PMA_COUNTERS,
    PORT_SATURATED,
    PORT_CLEARS,
    PORT_INFO,
    PORT_STATE,
    PORT_PHYSICAL_STATE,
    PORT_LANES,
    PORT_RATE,
    PORT_EXPECTED_RATE,
    PORT_LIMITED,
    PORT_UNDERUSED,
    PORT_CABLING_CHANGED,
    PORT_PEER_UNRESPONSIVE,
    PORT_PEER_DUPLICATE,
    PORT_SM_LID,
    PORT_EXPECTED_UP,
    PORT_SWITCH_LOST,
    PORT_UNCONFIGURED,
    PORT_DISCONTINUITY,
    PORT_IF_INDEX,
    PORT_SECONDARY,
    PORT_DISPLACED,
    PORT_WRONG_LINK_LAYER,
    PORT_STALLED,
};

#define STALLED_SCALE 1e4 /* of the stored share */

enum port_label {
    PORT_LABEL_DEVICE,
    PORT_LABEL_PORT,
    PORT_LABEL_LINK_LAYER,
    PORT_LABEL_SPEED,
    PORT_LABEL_LID,
    PORT_LABEL_GUID,
    PORT_LABEL_NETDEV,
    PORT_LABEL_PEER_GUID,
    PORT_LABEL_PEER_NODE,
    PORT_LABEL_PEER_PORT,
    PORT_LABEL_EXPECTED_LINK,
    PORT_LABEL_ROLE,
    PORT_LABEL_PARENT,
    PORT_LABEL_EXPECTED_LINK_LAYER,
    PORT_LABEL_EXPECTED_PEER, /* three, in the order of the peer's */
};

extern const struct table_schema port_schema;

enum port_role {
    ROLE_CABLE,
    ROLE_NVSWITCH_BRIDGE,
    ROLE_VIRTUAL_FUNCTION,
    ROLE_REPRESENTOR,
    ROLE_CLOUD_FRONT_END,
    ROLE_PLANE,
    ROLE_SOCKET_DIRECT,
};

/* The values of PORT_LABEL_ROLE, ended by NULL. */
extern const char *const port_role_names[];

enum port_role port_role_of(const struct table *ports, size_t row);

/* Whether such a port is a fixed part of the machine. The others come and go with their work. */
static inline bool role_is_remembered(enum port_role role)
{
    return role == ROLE_CABLE || role == ROLE_NVSWITCH_BRIDGE || role == ROLE_SOCKET_DIRECT;
}

/* Until a subnet manager finds it, an mlx5 port may be Down although its cable has trained. */
bool port_is_down_with_link(const struct table *ports, size_t row);

/* One end of a link in a fabric. It has the same columns. */
enum end_label {
    END_LABEL_GUID,
    END_LABEL_NODE,
    END_LABEL_PORT,
    END_LABEL_SUBNET,
    END_LABEL_LINK_LAYER,
    END_LABEL_SPEED,
    END_LABEL_LID,
    END_LABEL_LMC,
    END_LABEL_PORT_GUID,
    END_LABEL_PEER_GUID,
    END_LABEL_PEER_NODE,
    END_LABEL_PEER_PORT,
    END_LABEL_PEER_KIND,
    END_LABEL_CABLE,
    END_LABEL_SIDE,
    END_LABEL_EXPECTED_LINK,
    END_LABEL_POSSIBLE_LINK,
    END_LABEL_EXPECTED_PEER, /* three, in the order of the peer's */
};

extern const struct table_schema end_schema;

static inline bool is_of_fabric(const struct table *ports)
{
    return table_schema(ports) == &end_schema;
}

/* A bit for each counter column whose name, less _total, matches the shell pattern. */
uint64_t port_counters_matching(const char *pattern);

/* Keyed by counter name, device and port; the one column is the count. */
extern const struct table_schema port_hw_schema;

enum sm_column { SM_INFO, SM_UP, SM_STATE, SM_PRIORITY, SM_ACTIVITY, SM_QUERY_TIME };
enum sm_label { SM_LABEL_DEVICE, SM_LABEL_PORT, SM_LABEL_GUID, SM_LABEL_LID, SM_LABEL_NODE };

extern const struct table_schema sm_schema;
