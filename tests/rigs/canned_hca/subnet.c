// SPDX-License-Identifier: MIT OR GPL-2.0
/* Routes MADs through the canned subnet, and plays its agents. Only a Get is answered. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "subnet.h"

#include <linux/module.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_smi.h>

enum { SWITCH_PORTS = 4, ATTRIBUTE_OFFSET = 64, PORT_SELECT_BYTE = 1, PING_CLASS = 0x32 };
enum { STORAGE_PKEY = 0x8010, MTU_2048 = 4, MTU_4096 = 5 };
enum { THIS_HOST, MANAGER, SLOW_HOST, SWITCH, NODES };

/* A field's place in an attribute, in bits, as the specification gives it. */
struct field {
    u16 offset;
    u8 width;
};

#define FIELD(offset, width) ((struct field){offset, width})

static const struct node {
    const char *description;
    u64 guid;
    u16 lid;
    u8 switch_port; /* where its cable ends */
} nodes[NODES] = {
    [THIS_HOST] = {OWN_DESCRIPTION, OWN_GUID, OWN_LID, 1},
    [MANAGER] = {"node002 mlx5_0", 0x0002c90300aa0020, MANAGER_LID, 2},
    [SLOW_HOST] = {"node003 mlx5_0", 0x0002c90300aa0030, 13, 3},
    [SWITCH] = {"leaf01", 0x0002c90300bb0000, 20},
};

/* The errors of PortCounters, named as perfquery prints them. */
static const struct {
    const char *name;
    struct field field;
} error_counters[] = {
    {"SymbolErrorCounter", {32, 16}},
    {"LinkErrorRecoveryCounter", {48, 8}},
    {"LinkDownedCounter", {56, 8}},
    {"PortRcvErrors", {64, 16}},
    {"PortRcvRemotePhysicalErrors", {80, 16}},
    {"PortRcvSwitchRelayErrors", {96, 16}},
    {"PortXmitDiscards", {112, 16}},
    {"PortXmitConstraintErrors", {128, 8}},
    {"PortRcvConstraintErrors", {136, 8}},
    {"LocalLinkIntegrityErrors", {152, 4}},
    {"ExcessiveBufferOverrunErrors", {156, 4}},
    {"VL15Dropped", {176, 16}},
    {"PortXmitWait", {320, 32}},
};

static u32 errors[NODES][SWITCH_PORTS + 1][ARRAY_SIZE(error_counters)];
static atomic_t manager_activity;

static unsigned int sm_delay_ms;
module_param(sm_delay_ms, uint, 0644);
MODULE_PARM_DESC(sm_delay_ms, "How long the subnet manager takes to answer");

static unsigned int sma_delay_ms;
module_param(sma_delay_ms, uint, 0644);
MODULE_PARM_DESC(sma_delay_ms, "How long node003's subnet management agent takes");

static unsigned int pma_delay_ms;
module_param(pma_delay_ms, uint, 0644);
MODULE_PARM_DESC(pma_delay_ms, "How long node003's performance management agent takes");

static unsigned int traffic;
module_param(traffic, uint, 0644);
MODULE_PARM_DESC(traffic, "Is added to every traffic counter");

static atomic_t pkey_violations;
module_param_named(pkey_violations, pkey_violations.counter, int, 0444);
MODULE_PARM_DESC(pkey_violations, "Packets that any node has dropped for their P_Key");

static bool is_switch(const struct node *node)
{
    return node == &nodes[SWITCH];
}

static unsigned int port_count(const struct node *node)
{
    return is_switch(node) ? SWITCH_PORTS : 1;
}

static const struct node *node_with_lid(unsigned int lid)
{
    for (const struct node *node = nodes; node < nodes + NODES; node++)
        if (node->lid == lid)
            return node;
    return NULL;
}

static const struct node *host_on_switch_port(unsigned int port)
{
    for (const struct node *node = nodes; node < nodes + NODES; node++)
        if (!is_switch(node) && node->switch_port == port)
            return node;
    return NULL;
}

static int set_error_counter(const char *text, const struct kernel_param *parameter)
{
    const struct node *node;
    unsigned int lid, port, value;
    char name[32];

    if (sscanf(text, "%u %u %31s %u", &lid, &port, name, &value) != 4)
        return -EINVAL;
    node = node_with_lid(lid);
    if (!node || port > port_count(node))
        return -ENODEV;
    for (size_t i = 0; i < ARRAY_SIZE(error_counters); i++) {
        if (strcmp(name, error_counters[i].name) != 0)
            continue;
        if (fls(value) > error_counters[i].field.width)
            return -ERANGE;
        errors[node - nodes][port][i] = value;
        return 0;
    }
    return -EINVAL;
}

module_param_call(error_counter, set_error_counter, NULL, NULL, 0200);
MODULE_PARM_DESC(error_counter, "Takes LID PORT NAME VALUE, such as 20 3 PortRcvErrors 7");

/* The field must be zero beforehand. */
static void put(u8 *data, struct field field, u64 value)
{
    for (unsigned int bit = field.offset + field.width; bit-- > field.offset; value >>= 1)
        data[bit / 8] |= (value & 1) << (7 - bit % 8);
}

/* Every packet enters the switch by this host's cable. */
static u8 arrival_port(const struct node *node)
{
    return is_switch(node) ? nodes[THIS_HOST].switch_port : 1;
}

static void put_node_info(u8 *data, const struct node *node)
{
    enum { QUANTUM = 0xd2f0, CONNECTX_6 = 0x101b };

    *(struct ib_node_info *)data = (struct ib_node_info){
        .base_version = 1,
        .class_version = 1,
        .node_type = is_switch(node) ? RDMA_NODE_IB_SWITCH : RDMA_NODE_IB_CA,
        .num_ports = port_count(node),
        .sys_guid = cpu_to_be64(node->guid),
        .node_guid = cpu_to_be64(node->guid),
        .port_guid = cpu_to_be64(node->guid),
        .partition_cap = cpu_to_be16(4),
        .device_id = cpu_to_be16(is_switch(node) ? QUANTUM : CONNECTX_6),
        .local_port_num = arrival_port(node),
        .vendor_id = {0x00, 0x02, 0xc9},
    };
}

/* A switch has these on port 0 alone. */
static void put_addresses_and_capabilities(u8 *data, const struct node *node)
{
    u32 capabilities = IB_PORT_EXTENDED_SPEEDS_SUP | IB_PORT_CAP_MASK2_SUP |
                       (node == &nodes[MANAGER] ? IB_PORT_SM : 0);

    put(data, FIELD(64, 64), SUBNET_PREFIX);
    put(data, FIELD(128, 16), node->lid);
    put(data, FIELD(144, 16), MANAGER_LID);
    put(data, FIELD(160, 32), capabilities);
    put(data, FIELD(480, 16), IB_PORT_LINK_SPEED_HDR_SUP);
}

static void put_link(u8 *data, bool is_up)
{
    enum { WIDTH_4X = 2, WIDTHS_1X_4X = 3, QDR = 4, UP_TO_QDR = 7, HDR = 4, UP_TO_HDR = 7 };

    put(data, FIELD(260, 4), is_up ? IB_PORT_ACTIVE : IB_PORT_DOWN);
    put(data, FIELD(264, 4), is_up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_POLLING);

    /* Each group is what is enabled, what is supported and what is active. */
    put(data, FIELD(232, 8), WIDTHS_1X_4X);
    put(data, FIELD(240, 8), WIDTHS_1X_4X);
    put(data, FIELD(248, 8), WIDTH_4X);

    put(data, FIELD(284, 4), UP_TO_QDR);
    put(data, FIELD(256, 4), UP_TO_QDR);
    put(data, FIELD(280, 4), QDR);

    put(data, FIELD(507, 5), UP_TO_HDR);
    put(data, FIELD(500, 4), UP_TO_HDR);
    put(data, FIELD(496, 4), HDR);
}

static u16 put_port_info(u8 *data, const struct node *node, u32 port)
{
    bool is_switch_socket = is_switch(node) && port > 0;

    if (port > port_count(node))
        return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
    if (!is_switch_socket)
        put_addresses_and_capabilities(data, node);
    put(data, FIELD(224, 8), arrival_port(node));
    put(data, FIELD(288, 4), MTU_4096);
    put_link(data, !is_switch_socket || host_on_switch_port(port));
    return 0;
}

static void put_sm_info(u8 *data)
{
    enum { PRIORITY = 14, MASTER = 3 };

    put(data, FIELD(0, 64), nodes[MANAGER].guid);
    put(data, FIELD(128, 32), atomic_inc_return(&manager_activity));
    put(data, FIELD(160, 4), PRIORITY);
    put(data, FIELD(164, 4), MASTER);
}

/* Returns the reply's status. */
static u16 put_subnet_attribute(u8 *data, const struct node *node, const struct ib_mad_hdr *header)
{
    __be16 attribute = header->attr_id;

    if (attribute == IB_SMP_ATTR_PORT_INFO)
        return put_port_info(data, node, be32_to_cpu(header->attr_mod));
    if (attribute == IB_SMP_ATTR_NODE_DESC)
        strscpy(data, node->description, IB_SMP_DATA_SIZE);
    else if (attribute == IB_SMP_ATTR_NODE_INFO)
        put_node_info(data, node);
    else if (attribute == IB_SMP_ATTR_PKEY_TABLE)
        put(data, FIELD(0, 32), (u32)IB_DEFAULT_PKEY_FULL << 16 | STORAGE_PKEY);
    else if (attribute == IB_SMP_ATTR_SM_INFO && node == &nodes[MANAGER])
        put_sm_info(data);
    else if (attribute == IB_SMP_ATTR_SWITCH_INFO && is_switch(node))
        put(data, FIELD(48, 16), node->lid); /* LinearFDBTop, as its LID is the highest */
    else
        return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
    return 0;
}

/* No two counters of the subnet are equal, and none moves by itself, so readers compare exactly. */
static void put_traffic(u8 *data, const struct node *node, u8 port)
{
    enum { TRAFFIC_COUNTERS = 8 };

    for (unsigned int i = 0; i < TRAFFIC_COUNTERS; i++)
        put(data, FIELD(64 + 64 * i, 64),
            BIT_ULL(40) + node->lid * 1000 + port * 100 + i + traffic);
}

static void put_errors(u8 *data, const struct node *node, u8 port)
{
    for (size_t i = 0; i < ARRAY_SIZE(error_counters); i++)
        put(data, error_counters[i].field, errors[node - nodes][port][i]);
}

static u16 put_performance_attribute(u8 *data, const struct node *node, __be16 attribute, u8 port)
{
    if (attribute == IB_PMA_CLASS_PORT_INFO) {
        *(struct ib_class_port_info *)data = (struct ib_class_port_info){
            .base_version = 1,
            .class_version = 1,
            .capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH | IB_PMA_CLASS_CAP_XMIT_WAIT,
        };
        return 0;
    }
    if (port > port_count(node))
        return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
    data[PORT_SELECT_BYTE] = port;
    if (attribute == IB_PMA_PORT_COUNTERS)
        put_errors(data, node, port);
    else if (attribute == IB_PMA_PORT_COUNTERS_EXT)
        put_traffic(data, node, port);
    else
        return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
    return 0;
}

/* Only the default partition has a broadcast group. The record comes with its MGID filled in. */
static u16 put_group(u8 *record)
{
    enum { NO_RECORDS = 0x0300, EXACTLY = 2 << 6 };

    if (record[4] != 0xff || record[5] != 0xff)
        return NO_RECORDS;
    put(record, FIELD(304, 8), EXACTLY | MTU_2048);
    put(record, FIELD(336, 8), EXACTLY | IB_RATE_200_GBPS);
    return 0;
}

static void answer(struct ib_mad *mad, const struct node *node)
{
    struct ib_mad_hdr *header = &mad->mad_hdr;
    u8 *data = (u8 *)mad + ATTRIBUTE_OFFSET;
    u16 status;

    if (header->mgmt_class == IB_MGMT_CLASS_PERF_MGMT) {
        u8 port = data[PORT_SELECT_BYTE];

        memset(data, 0, sizeof(*mad) - ATTRIBUTE_OFFSET);
        status = put_performance_attribute(data, node, header->attr_id, port);
    } else if (header->mgmt_class == IB_MGMT_CLASS_SUBN_ADM) {
        status = put_group((u8 *)mad + IB_MGMT_SA_HDR);
    } else {
        memset(data, 0, IB_SMP_DATA_SIZE);
        status = put_subnet_attribute(data, node, header);
    }
    header->method = IB_MGMT_METHOD_GET_RESP;
    header->status = cpu_to_be16(status);
    if (header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
        header->status |= IB_SMP_DIRECTION;
}

void subnet_answer_locally(struct ib_mad *mad)
{
    answer(mad, &nodes[THIS_HOST]);
}

/* The kernel hands a path of no hops to the driver, so it never comes here. */
static const struct node *node_at_end_of_path(const struct ib_smp *smp)
{
    if (smp->initial_path[1] != OWN_PORT)
        return NULL;
    if (smp->hop_cnt == 1)
        return &nodes[SWITCH];
    return smp->hop_cnt == 2 ? host_on_switch_port(smp->initial_path[2]) : NULL;
}

static const struct node *addressee(const struct packet *packet)
{
    bool is_permissive = packet->lid == be16_to_cpu(IB_LID_PERMISSIVE);

    switch (packet->mad.mad_hdr.mgmt_class) {
    case IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE:
        return is_permissive ? node_at_end_of_path((const struct ib_smp *)&packet->mad) : NULL;
    case IB_MGMT_CLASS_SUBN_LID_ROUTED:
        return packet->queue_pair == 0 ? node_with_lid(packet->lid) : NULL;
    case IB_MGMT_CLASS_PERF_MGMT:
        return packet->queue_pair == 1 ? node_with_lid(packet->lid) : NULL;
    case IB_MGMT_CLASS_SUBN_ADM:
        return packet->queue_pair == 1 && packet->lid == MANAGER_LID ? &nodes[MANAGER] : NULL;
    case PING_CLASS: /* only this host has a kernel to reply */
        return packet->queue_pair == 1 && packet->lid == OWN_LID ? &nodes[THIS_HOST] : NULL;
    default:
        return NULL;
    }
}

/* One of the two ends must be a full member. QP0 is outside all partitions. */
static bool passes_partition_check(const struct packet *packet, const struct node *node)
{
    return packet->queue_pair == 0 || packet->pkey == IB_DEFAULT_PKEY_FULL ||
           (packet->pkey == IB_DEFAULT_PKEY_PARTIAL && node == &nodes[MANAGER]);
}

static unsigned int delay_ms(const struct ib_mad_hdr *header, const struct node *node)
{
    if (header->mgmt_class == IB_MGMT_CLASS_PERF_MGMT)
        return node == &nodes[SLOW_HOST] ? pma_delay_ms : 0;
    if (header->attr_id == IB_SMP_ATTR_SM_INFO)
        return sm_delay_ms;
    return node == &nodes[SLOW_HOST] ? sma_delay_ms : 0;
}

bool subnet_exchange(struct packet *packet)
{
    const struct ib_mad_hdr *header = &packet->mad.mad_hdr;
    const struct node *node = addressee(packet);

    if (!node)
        return false;
    if (!passes_partition_check(packet, node)) {
        atomic_inc(&pkey_violations);
        return false;
    }
    /* As on a real adapter, this loops back, and the kernel asks the driver for the reply. */
    if (packet->lid == OWN_LID)
        return true;
    if (header->method != IB_MGMT_METHOD_GET)
        return false;

    packet->delay_ms = delay_ms(header, node);
    if (packet->delay_ms)
        pr_info("late reply to transaction %016llx\n", be64_to_cpu(header->tid));
    answer(&packet->mad, node);
    return true;
}
