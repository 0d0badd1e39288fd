#include "collectors/mad/smp.h"

#include "collectors/base/text.h"
#include "collectors/mad/packet.h"

#include <infiniband/mad.h>

#define HAS_EXTENDED_SPEEDS BIT(14)
#define HAS_SECOND_MASK BIT(15)
#define HAS_EXTENDED_SPEEDS_2 BIT(32 + 11)

enum {
    EXTENDED_SPEEDS_DISABLED = 30,
    EXTENDED_SPEEDS_2_BYTE = 56, /* which libibmad 44 has no names for */
    ADAPTIVE_FLAGS_BYTE = 3,
    ADAPTIVE_IS_ON = 0x01,
    VENDOR_MELLANOX = 0x0002c9,
    VENDOR_BULL = 0x00119f,
};

struct node_description smp_node_description(const uint8_t *data)
{
    struct node_description description = {0};

    memcpy(description.text, data, sizeof(description.text) - 1);
    COPY_TEXT(description.text, text_trim(description.text));
    return description;
}

struct node_info smp_node_info(const uint8_t *data)
{
    return (struct node_info){
        .guid = packet_field64(data, IB_NODE_GUID_F),
        .port_guid = packet_field64(data, IB_NODE_PORT_GUID_F),
        .system_guid = packet_field64(data, IB_NODE_SYSTEM_GUID_F),
        .vendor_id = packet_field(data, IB_NODE_VENDORID_F),
        .device_id = (uint16_t)packet_field(data, IB_NODE_DEVID_F),
        .type = (uint8_t)packet_field(data, IB_NODE_TYPE_F),
        .port_count = (uint8_t)packet_field(data, IB_NODE_NPORTS_F),
        .arrival_port = (uint8_t)packet_field(data, IB_NODE_LOCAL_PORT_F),
    };
}

struct port_info smp_port_info(const uint8_t *data)
{
    uint64_t capabilities = packet_field(data, IB_PORT_CAPMASK_F);

    if (capabilities & HAS_SECOND_MASK)
        capabilities |= (uint64_t)packet_field(data, IB_PORT_CAPMASK2_F) << 32;
    return (struct port_info){
        .prefix = packet_field64(data, IB_PORT_GID_PREFIX_F),
        .capabilities = capabilities,
        .lmc = (uint8_t)packet_field(data, IB_PORT_LMC_F),
        .lid = (uint16_t)packet_field(data, IB_PORT_LID_F),
        .sm_lid = (uint16_t)packet_field(data, IB_PORT_SMLID_F),
        .state = (uint8_t)packet_field(data, IB_PORT_STATE_F),
        .physical_state = (uint8_t)packet_field(data, IB_PORT_PHYS_STATE_F),
    };
}

struct sm_info smp_sm_info(const uint8_t *data)
{
    return (struct sm_info){
        .guid = packet_field64(data, IB_SMINFO_GUID_F),
        .activity = packet_field(data, IB_SMINFO_ACT_F),
        .priority = (uint8_t)packet_field(data, IB_SMINFO_PRIO_F),
        .state = (uint8_t)packet_field(data, IB_SMINFO_STATE_F),
    };
}

uint16_t smp_forwarding_top(const uint8_t *switch_info)
{
    return (uint16_t)packet_field(switch_info, IB_SW_LINEAR_FDB_TOP_F);
}

/* libibmad has no names for this attribute's fields. */
uint8_t smp_tabled_state(const uint8_t *state_table, unsigned port_in_block)
{
    return state_table[port_in_block / 2] >> (port_in_block % 2 ? 0 : 4) & 0xf;
}

unsigned smp_pkey_capacity(const uint8_t *node_info)
{
    return packet_field(node_info, IB_NODE_PARTITION_CAP_F);
}

unsigned smp_neighbour_mtu(const uint8_t *port_info)
{
    return packet_field(port_info, IB_PORT_NEIGHBOR_MTU_F);
}

bool smp_has_enhanced_port_zero(const uint8_t *switch_info)
{
    return packet_field(switch_info, IB_SW_ENHANCED_PORT0_F);
}

/* As perfquery judges it. For the other modes, the layout of the counters is not known. */
enum fec_mode smp_fec_mode(const uint8_t *port_info_extended)
{
    static const enum fec_mode modes[] = {
        [1] = FEC_FIRE_CODE, [2] = FEC_REED_SOLOMON, [4] = FEC_REED_SOLOMON};
    uint32_t mode = packet_field(port_info_extended, IB_PORT_EXT_FEC_MODE_ACTIVE_F);
    bool valid = packet_field(port_info_extended, IB_PORT_EXT_CAPMASK_F) & 1;

    return valid && mode < COUNT_OF(modes) ? modes[mode] : FEC_OTHER;
}

static struct link_choices choices_of(uint32_t widths, uint32_t base, uint32_t extended,
                                      uint32_t second)
{
    static const uint8_t lanes_of_bit[] = {1, 4, 8, 12, 2};
    struct link_choices choices = {
        .speeds = (uint16_t)((base & 0x7) << SPEED_SDR | (extended & 0xf) << SPEED_FDR |
                             (second & 1) << SPEED_XDR),
    };

    for (size_t bit = 0; bit < COUNT_OF(lanes_of_bit); bit++)
        if (widths & BIT(bit))
            choices.lanes |= BIT(lanes_of_bit[bit]);
    return choices;
}

static uint8_t highest_bit(uint64_t bits)
{
    return bits ? (uint8_t)(63 - __builtin_clzll(bits)) : 0;
}

struct link_mode link_best_common(struct link_choices one, struct link_choices other,
                                  unsigned most_lanes)
{
    return (struct link_mode){highest_bit(one.lanes & other.lanes & (BIT(most_lanes + 1) - 1)),
                              highest_bit(one.speeds & other.speeds)};
}

struct port_link smp_port_link(const uint8_t *port_info, uint64_t capabilities)
{
    uint32_t extended = capabilities & HAS_EXTENDED_SPEEDS ? UINT32_MAX : 0;
    uint32_t second =
        extended && (capabilities & HAS_EXTENDED_SPEEDS_2) ? port_info[EXTENDED_SPEEDS_2_BYTE] : 0;
    uint32_t enabled = packet_field(port_info, IB_PORT_LINK_SPEED_EXT_ENABLED_F);

#define CHOICES(which, extended_speeds, second_speeds)                                             \
    choices_of(packet_field(port_info, IB_PORT_LINK_WIDTH_##which##_F),                            \
               packet_field(port_info, IB_PORT_LINK_SPEED_##which##_F),                            \
               extended &(extended_speeds), second_speeds)
    struct link_choices active =
        CHOICES(ACTIVE, packet_field(port_info, IB_PORT_LINK_SPEED_EXT_ACTIVE_F), second >> 5);
    struct port_link link = {
        .active = link_best_common(active, active, 12),
        .supported = CHOICES(SUPPORTED, packet_field(port_info, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F),
                             second >> 3),
        .enabled = CHOICES(ENABLED, enabled == EXTENDED_SPEEDS_DISABLED ? 0 : enabled, second),
    };

    link.enabled.lanes &= link.supported.lanes;
    link.enabled.speeds &= link.supported.speeds;
    return link;
}

bool smp_may_route_adaptively(const struct node_info *node)
{
    return node->vendor_id == VENDOR_MELLANOX;
}

bool smp_routes_adaptively(const uint8_t *adaptive_routing_info)
{
    return adaptive_routing_info[ADAPTIVE_FLAGS_BYTE] & ADAPTIVE_IS_ON;
}

/* ConnectX-3 and later, and SwitchX and later. ibsim keeps the device ID but not the vendor's. */
bool smp_may_have_fdr10(const struct node_info *node)
{
    bool is_recent = (node->device_id >= 0x1003 && node->device_id <= 0x10ff) ||
                     (node->device_id >= 0xc738 && node->device_id <= 0xd2ff);

    return node->vendor_id == VENDOR_BULL ||
           (is_recent && (node->vendor_id == VENDOR_MELLANOX || node->vendor_id == 0));
}

struct fdr10 smp_fdr10(const uint8_t *mellanox_port_info)
{
    return (struct fdr10){
        .supported = packet_field(mellanox_port_info, IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F) & 1,
        .enabled = packet_field(mellanox_port_info, IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F) & 1,
        .active = packet_field(mellanox_port_info, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) & 1,
    };
}

struct port_link smp_with_fdr10(struct port_link link, struct fdr10 fdr10)
{
    if (fdr10.supported)
        link.supported.speeds |= BIT(SPEED_FDR10);
    if (fdr10.supported && fdr10.enabled)
        link.enabled.speeds |= BIT(SPEED_FDR10);
    if (fdr10.active && link.active.speed == SPEED_QDR)
        link.active.speed = SPEED_FDR10;
    return link;
}
