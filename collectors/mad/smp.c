#include "collectors/mad/smp.h"

#include "collectors/base/text.h"
#include "collectors/mad/packet.h"

#include <infiniband/mad.h>

struct node_description smp_node_description(const uint8_t *data)
{
    struct node_description description = {0};

    memcpy(description.text, data, sizeof(description.text) - 1);
    text_copy(description.text, sizeof(description.text), text_trim(description.text));
    return description;
}

struct node_info smp_node_info(const uint8_t *data)
{
    return (struct node_info){
        .guid = packet_field64(data, IB_NODE_GUID_F),
        .port_guid = packet_field64(data, IB_NODE_PORT_GUID_F),
        .type = (uint8_t)packet_field(data, IB_NODE_TYPE_F),
        .port_count = (uint8_t)packet_field(data, IB_NODE_NPORTS_F),
        .arrival_port = (uint8_t)packet_field(data, IB_NODE_LOCAL_PORT_F),
    };
}

struct port_info smp_port_info(const uint8_t *data)
{
    return (struct port_info){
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
