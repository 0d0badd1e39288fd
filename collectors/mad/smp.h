/* Subnet management attributes. The keys that some replies carry are never decoded. */
#pragma once

#include "collectors/base/link.h"

enum smp_attribute {
    SMP_NODE_DESCRIPTION = 0x0010,
    SMP_NODE_INFO = 0x0011,
    SMP_SWITCH_INFO = 0x0012,
    SMP_PORT_INFO = 0x0015,
    SMP_PKEY_TABLE = 0x0016,
    SMP_LINEAR_FORWARDING_TABLE = 0x0019,
    SMP_SM_INFO = 0x0020,
    SMP_PORT_INFO_EXTENDED = 0x0033,
    SMP_PORT_STATE_TABLE = 0x0034,
    SMP_ADAPTIVE_ROUTING_INFO = 0xff20,
    SMP_MELLANOX_PORT_INFO = 0xff90,
};

enum node_type { NODE_ADAPTER = 1, NODE_SWITCH = 2, NODE_ROUTER = 3 };

enum { SM_STANDBY = 2, SM_MASTER = 3 };

/* CapabilityMask, with CapabilityMask2 above it. */
#define PORT_IS_SM BIT(1)
#define PORT_HAS_EXTENDED_INFO BIT(32 + 1)
#define PORT_HAS_STATE_TABLE BIT(32 + 3)

enum { STATE_TABLE_PORTS = 128 }; /* in each block */

enum fec_mode { FEC_OTHER, FEC_FIRE_CODE, FEC_REED_SOLOMON };

struct node_description {
    char text[65];
};

struct node_info {
    uint64_t guid;
    uint64_t port_guid;
    uint64_t system_guid;
    uint32_t vendor_id;
    uint16_t device_id;
    uint8_t type;
    uint8_t port_count;
    uint8_t arrival_port; /* where the question came in; not to be trusted as an index */
};

/* Of a switch, only port 0 has the prefix, the capabilities and the LIDs. */
struct port_info {
    uint64_t prefix;
    uint64_t capabilities;
    uint8_t lmc;
    uint16_t lid;
    uint16_t sm_lid;
    uint8_t state;
    uint8_t physical_state;
};

/* A bit for each number of lanes, and for each enum link_speed. */
struct link_choices {
    uint16_t lanes;
    uint16_t speeds;
};

struct port_link {
    struct link_mode active;
    struct link_choices supported;
    struct link_choices enabled; /* never more than is supported */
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
bool smp_has_enhanced_port_zero(const uint8_t *switch_info);
uint16_t smp_forwarding_top(const uint8_t *switch_info); /* the highest LID in the table */
unsigned smp_pkey_capacity(const uint8_t *node_info);
unsigned smp_neighbour_mtu(const uint8_t *port_info); /* as a code */
enum fec_mode smp_fec_mode(const uint8_t *port_info_extended);
uint8_t smp_tabled_state(const uint8_t *state_table, unsigned port_in_block);

/* `capabilities` say which of the speed fields count. */
struct port_link smp_port_link(const uint8_t *port_info, uint64_t capabilities);

/* The attribute may mean something else to another maker's switch. */
bool smp_may_route_adaptively(const struct node_info *node);
bool smp_routes_adaptively(const uint8_t *adaptive_routing_info);

/* FDR10 looks like QDR in PortInfo. Nodes that may have it tell in an attribute of their own. */
bool smp_may_have_fdr10(const struct node_info *node);

struct fdr10 {
    bool supported;
    bool enabled;
    bool active;
};

struct fdr10 smp_fdr10(const uint8_t *mellanox_port_info);
struct port_link smp_with_fdr10(struct port_link link, struct fdr10 fdr10);

/* Ports advertise 8X and 12X far more often than they are cabled so. */
enum { USUAL_LANES = 4 };

/* The best mode that both allow, at no more than `most_lanes`. */
struct link_mode link_best_common(struct link_choices one, struct link_choices other,
                                  unsigned most_lanes);
