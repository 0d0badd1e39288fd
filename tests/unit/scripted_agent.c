/* What the scripted fabric's nodes reply. */
#include "tests/unit/scripted.h"

#include "collectors/base/link.h"

#include <string.h>

enum { BUSY = 0x01, REDIRECT = 0x02, UNSUPPORTED = 0x0c, BAD_VALUE = 0x1c, NO_REPLY = -1 };

#define SECRET_KEY UINT64_C(0x5ec2e75ec2e75ec2)

static const struct {
    unsigned offset;
    unsigned width; /* 0 if PortCounters lacks it */
    unsigned extended_offset;
} layout[PORT_PMA_COUNTERS] = {
    [PORT_SYMBOL_ERRORS] = {32, 16, 576},
    [PORT_LINK_ERROR_RECOVERIES] = {48, 8, 640},
    [PORT_LINK_DOWNED] = {56, 8, 704},
    [PORT_RECEIVE_ERRORS] = {64, 16, 768},
    [PORT_RECEIVE_REMOTE_PHYSICAL_ERRORS] = {80, 16, 832},
    [PORT_RECEIVE_SWITCH_RELAY_ERRORS] = {96, 16, 896},
    [PORT_TRANSMIT_DISCARDS] = {112, 16, 960},
    [PORT_TRANSMIT_CONSTRAINT_ERRORS] = {128, 8, 1024},
    [PORT_RECEIVE_CONSTRAINT_ERRORS] = {136, 8, 1088},
    [PORT_LOCAL_LINK_INTEGRITY_ERRORS] = {152, 4, 1152},
    [PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = {156, 4, 1216},
    [PORT_QP1_DROPPED] = {160, 16, 1408},
    [PORT_VL15_DROPPED] = {176, 16, 1280},
    [PORT_TRANSMIT_BYTES] = {192, 32, 64},
    [PORT_RECEIVE_BYTES] = {224, 32, 128},
    [PORT_TRANSMIT_PACKETS] = {256, 32, 192},
    [PORT_RECEIVE_PACKETS] = {288, 32, 256},
    [PORT_TRANSMIT_WAIT] = {320, 32, 1344},
    [PORT_UNICAST_TRANSMIT_PACKETS] = {0, 0, 320},
    [PORT_UNICAST_RECEIVE_PACKETS] = {0, 0, 384},
    [PORT_MULTICAST_TRANSMIT_PACKETS] = {0, 0, 448},
    [PORT_MULTICAST_RECEIVE_PACKETS] = {0, 0, 512},
};

uint64_t get_bits(const uint8_t *data, unsigned offset, unsigned width)
{
    uint64_t value = 0;

    for (unsigned bit = offset; bit < offset + width; bit++)
        value = value << 1 | (data[bit / 8] >> (7 - bit % 8) & 1U);
    return value;
}

void put_bits(uint8_t *data, unsigned offset, unsigned width, uint64_t value)
{
    for (unsigned bit = offset + width; bit-- > offset; value >>= 1) {
        unsigned shift = 7 - bit % 8;

        data[bit / 8] = (uint8_t)((data[bit / 8] & ~(1U << shift)) | (value & 1) << shift);
    }
}

static void put_counters(const struct scripted_node *node, const struct scripted_port *port,
                         bool extended, uint8_t *data)
{
    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++) {
        /* Where the extended attribute has no error counters, those bits are not zero but junk. */
        bool reserved =
            layout[i].extended_offset >= 576 && !(node->pma_capabilities & CAN_WIDE_ERRORS);

        if (extended)
            put_bits(data, layout[i].extended_offset, 64, reserved ? 0xbad : port->counters[i]);
        else
            put_bits(data, layout[i].offset, layout[i].width,
                     MIN(port->counters[i], BIT(layout[i].width) - 1));
    }
}

static void clear_counters(struct scripted_port *port, const uint8_t *data)
{
    /* CounterSelect follows the order of the fields, but for QP1Dropped. */
    uint64_t selected = get_bits(data, 16, 16) | get_bits(data, 144, 8) << 16;

    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++) {
        unsigned bit = i == PORT_QP1_DROPPED ? 17 : 0;

        for (unsigned other = 0; i != PORT_QP1_DROPPED && other < PORT_PMA_COUNTERS; other++)
            bit += layout[other].width && other != PORT_QP1_DROPPED &&
                   layout[other].offset < layout[i].offset;
        if (layout[i].width && (selected & BIT(bit)))
            port->counters[i] = 0;
    }
}

static void put_details(const uint64_t *counters, unsigned count, uint8_t *data)
{
    for (unsigned i = 0; i < count; i++)
        put_bits(data, 32 + 16 * i, 16, counters[i]);
}

/* Without Reed-Solomon, the counts are split between the first and the last lane. */
static void put_fec(const struct scripted_port *port, uint8_t *data)
{
    const uint64_t *counts = &port->counters[PORT_FEC_CORRECTED_BLOCKS];

    for (unsigned i = 0; i < 3 && port->fec_mode != 1; i++)
        put_bits(data, 1120 + 32 * i, 32, counts[i]);
    for (unsigned i = 0; i < 2 && port->fec_mode == 1; i++) {
        put_bits(data, 352 + 384 * i, 32, counts[i] / 2);
        put_bits(data, 352 + 384 * i + 32 * 11, 32, counts[i] - counts[i] / 2);
    }
}

static int answer_performance(struct scripted_arrival at, const struct mad_address *to,
                              unsigned attribute, uint8_t *mad)
{
    uint8_t *data = mad + 64;
    const struct scripted_node *node = at.node;
    unsigned port = (unsigned)get_bits(data, 8, 8);
    bool can_extend = node->pma_capabilities & (CAN_EXTEND | CAN_EXTEND_WITHOUT_CASTS);

    if (node->pma_silent || to->queue_key != 0x80010000)
        return NO_REPLY;
    if (node->redirects_for_ever || (node->redirects && to->queue_pair != REDIRECTED_QUEUE_PAIR)) {
        put_bits(data, 224, 16, to->lid);
        put_bits(data, 264, 24, REDIRECTED_QUEUE_PAIR);
        put_bits(data, 288, 32, 0x80010000);
        return REDIRECT;
    }
    if (attribute == 0x0001) {
        put_bits(data, 16, 16, node->pma_capabilities);
        put_bits(data, 32, 27, node->pma_capabilities >> 16);
        put_bits(data, 59, 5, 0x12); /* RespTimeValue, next to the second mask */
        return 0;
    }
    if (port > node->port_count || (node->type != NODE_SWITCH && port != at.port))
        return BAD_VALUE;

    struct scripted_port *own = &node->ports[port];
    if (mad[3] == 0x02)
        clear_counters(own, data);
    if (attribute == 0x0012 || (attribute == 0x001d && can_extend))
        put_counters(node, own, attribute == 0x001d, data);
    else if (attribute == 0x0015)
        put_details(&own->counters[PORT_RECEIVE_LOCAL_PHYSICAL_ERRORS], 6, data);
    else if (attribute == 0x0016)
        put_details(&own->counters[PORT_TRANSMIT_INACTIVE_DISCARDS], 4, data);
    else if (attribute == 0x001f)
        put_fec(own, data);
    else
        return UNSUPPORTED;
    return 0;
}

/* The port that holds an arrival's addresses. */
static unsigned home_port(struct scripted_arrival at)
{
    return at.node->type == NODE_SWITCH ? 0 : at.port;
}

static void put_link(const struct scripted_link *link, uint8_t *data)
{
    static const unsigned offsets[][3] = {
        {248, 240, 232}, {280, 256, 284}, {496, 500, 507}, {449, 451, 453}};

    for (unsigned i = 0; i < 3; i++) {
        put_bits(data, offsets[0][i], 8, link->width[i]);
        put_bits(data, offsets[1][i], 4, link->speed[i]);
        put_bits(data, offsets[2][i], 4 + (i == 2), link->extended[i]);
        put_bits(data, offsets[3][i], 2 + (i == 2), link->second[i]);
    }
}

static int answer_port_info(struct scripted_arrival at, unsigned number, uint8_t *data)
{
    if (number > at.node->port_count)
        return BAD_VALUE;

    const struct scripted_port *port = &at.node->ports[number ? number : home_port(at)];
    put_bits(data, 0, 64, SECRET_KEY);
    put_link(&port->link, data);
    /* A switch's outer ports have no capabilities of their own. */
    if (port == &at.node->ports[home_port(at)]) {
        put_bits(data, 64, 64, UINT64_C(0xfe80) << 48);
        put_bits(data, 160, 32, 0xc000U | (port->has_sm ? 0x2 : 0));
        put_bits(data, 480, 16,
                 0x800U | (at.node->has_extended_info ? 0x2 : 0) |
                     (at.node->state_table ? 0x8 : 0));
    }
    put_bits(data, 277, 3, port->lmc);
    put_bits(data, 128, 16, port->lid);
    put_bits(data, 144, 16, port->sm_lid);
    put_bits(data, 260, 4, port->state);
    put_bits(data, 264, 4, port->state > LINK_DOWN ? PHYSICAL_LINK_UP : 2);
    return 0;
}

static int answer_sm_info(struct scripted *fabric, struct scripted_port *port, uint8_t *data)
{
    fabric->sm_queries++;
    if (!port->has_sm || port->sm_hangs)
        return NO_REPLY;
    put_bits(data, 0, 64, port->sm.guid);
    put_bits(data, 64, 64, SECRET_KEY);
    put_bits(data, 128, 32, ++port->sm.activity);
    put_bits(data, 160, 4, port->sm.priority);
    put_bits(data, 164, 4, port->sm.state);
    return 0;
}

static int answer_forwarding_table(const struct scripted_node *node, uint64_t block, uint8_t *data)
{
    if (!node->top)
        return UNSUPPORTED;
    if (block >= SCRIPTED_LIDS / 64)
        return BAD_VALUE;
    memcpy(data, &node->exits[block * 64], 64);
    return 0;
}

static int answer_state_table(const struct scripted_node *node, unsigned block, uint8_t *data)
{
    for (unsigned i = 0; i < 128 && 128 * block + i <= node->port_count; i++) {
        const struct scripted_port *port = &node->ports[128 * block + i];
        bool is_frozen =
            node->state_table == TABLE_BLIND_TO_DROPS && port->counters[PORT_LINK_DOWNED];

        put_bits(data, 4 * (i ^ (node->state_table == TABLE_SWAPPED)), 4,
                 is_frozen ? LINK_ACTIVE : port->state);
    }
    return node->state_table ? 0 : UNSUPPORTED;
}

static int answer_subnet(struct scripted *fabric, struct scripted_arrival at, unsigned attribute,
                         uint8_t *mad)
{
    const struct scripted_port *port = &at.node->ports[MIN(mad[23], at.node->port_count)];
    uint8_t *data = mad + 64;

    if (at.node->m_key && get_bits(mad, 192, 64) != at.node->m_key)
        return NO_REPLY;
    switch (attribute) {
    case 0x0012:
        put_bits(data, 48, 16, at.node->top);
        return 0;
    case 0x0019:
        return answer_forwarding_table(at.node, get_bits(mad, 160, 32), data);
    case 0xff20:
        put_bits(data, 31, 1, at.node->is_adaptive);
        return at.node->top ? 0 : UNSUPPORTED;
    case 0x0034:
        return answer_state_table(at.node, mad[23] & 1, data);
    case 0x0033:
        put_bits(data, 0, 32, 1);
        put_bits(data, 32, 16, port->fec_mode);
        return 0;
    case 0xff90:
        put_bits(data, 120, 8, port->link.fdr10[0]);
        put_bits(data, 56, 8, port->link.fdr10[1]);
        put_bits(data, 88, 8, port->link.fdr10[2]);
        return 0;
    case 0x0010:
        memcpy(data, at.node->description, 64);
        return 0;
    case 0x0011:
        put_bits(data, 16, 8, at.node->type);
        put_bits(data, 24, 8, at.node->port_count);
        put_bits(data, 96, 64, at.node->guid);
        put_bits(data, 160, 64, at.node->guid + home_port(at));
        put_bits(data, 224, 16, SCRIPTED_PKEYS);
        put_bits(data, 240, 16, at.node->device_id);
        put_bits(data, 288, 8, at.node->arrival_port ? (unsigned)at.node->arrival_port : at.port);
        put_bits(data, 296, 24, at.node->vendor_id);
        return 0;
    case 0x0015:
        return answer_port_info(at, (unsigned)get_bits(mad, 184, 8), data);
    case 0x0016:
        for (unsigned i = 0; i < SCRIPTED_PKEYS; i++)
            put_bits(data, 16 * i, 16, at.node->ports[home_port(at)].pkeys[i]);
        return 0;
    case 0x0020:
        return answer_sm_info(fabric, &at.node->ports[home_port(at)], data);
    default:
        return UNSUPPORTED;
    }
}

/* Every group that is asked for exists, with an MTU of 2048 and 200 Gb/s. */
static int answer_administration(struct scripted *fabric, uint8_t *record)
{
    fabric->sa_queries++;
    put_bits(record, 306, 6, 4);
    put_bits(record, 338, 6, 17);
    return 0;
}

bool scripted_answer(struct scripted *fabric, struct scripted_arrival at,
                     const struct mad_address *to, uint8_t mad[MAD_SIZE])
{
    unsigned attribute = (unsigned)get_bits(mad, 128, 16);
    int status = BUSY;

    if (attribute == at.node->ignored_attribute &&
        (!at.node->ignored_port || at.node->ignored_port == mad[mad[1] == 0x04 ? 65 : 23]))
        return false;
    if (at.node->busy_next > 0)
        at.node->busy_next--;
    else if (attribute == at.node->refused_attribute)
        status = UNSUPPORTED;
    else if (mad[1] == 0x03)
        status = answer_administration(fabric, mad + 56);
    else if (mad[1] == 0x04)
        status = answer_performance(at, to, attribute, mad);
    else
        status = answer_subnet(fabric, at, attribute, mad);
    if (status == NO_REPLY)
        return false;
    mad[3] = 0x81;
    /* A directed reply has its direction bit in the status word. */
    put_bits(mad, 32, 16, (unsigned)status | (mad[1] == 0x81 ? 0x8000 : 0));
    return true;
}
