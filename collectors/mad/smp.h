/* Subnet management attributes. The keys that some replies carry are never decoded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum smp_attribute {
    SMP_NODE_DESCRIPTION = 0x0010,
    SMP_NODE_INFO = 0x0011,
    SMP_PORT_INFO = 0x0015,
    SMP_SM_INFO = 0x0020,
};

enum node_type { NODE_ADAPTER = 1, NODE_SWITCH = 2, NODE_ROUTER = 3 };

struct node_description {
    char text[65];
};

struct node_info {
    uint64_t guid;
    uint64_t port_guid;
    uint8_t type;
    uint8_t port_count;
    uint8_t arrival_port; /* where the question came in; not to be trusted as an index */
};

struct port_info {
    uint16_t lid;
    uint16_t sm_lid;
    uint8_t state;
    uint8_t physical_state;
};

struct sm_info {
    uint64_t guid;
    uint32_t activity;
    uint8_t priority;
    uint8_t state;
};

struct node_description smp_node_description(const uint8_t *data);
struct node_info smp_node_info(const uint8_t *data);
struct port_info smp_port_info(const uint8_t *data);
struct sm_info smp_sm_info(const uint8_t *data);
