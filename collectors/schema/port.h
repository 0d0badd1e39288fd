/* A port, its counters, and the subnet manager that it sees. */
#pragma once

#include "collectors/registry/descriptor.h"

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

    PORT_RECEIVE_DISCARDS = PORT_PMA_COUNTERS,
    PORT_SATURATED,
    PORT_INFO,
    PORT_STATE,
    PORT_PHYSICAL_STATE,
    PORT_LANES,
    PORT_RATE,
    PORT_SM_LID,
};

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
};

extern const struct table_schema port_schema;

/* Keyed by counter name, device and port; the one column is the count. */
extern const struct table_schema port_hw_schema;

enum sm_column { SM_INFO, SM_UP, SM_STATE, SM_PRIORITY, SM_ACTIVITY, SM_QUERY_TIME };
enum sm_label { SM_LABEL_DEVICE, SM_LABEL_PORT, SM_LABEL_GUID, SM_LABEL_LID, SM_LABEL_NODE };

extern const struct table_schema sm_schema;
