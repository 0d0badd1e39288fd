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

static int answer_performance(struct scripted_arrival at, const struct mad_address *to,
                              unsigned attribute, uint8_t *data)
{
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
    if (attribute != 0x0012 && !(attribute == 0x001d && can_extend))
        return UNSUPPORTED;
    if (port > node->port_count || (node->type != NODE_SWITCH && port != at.port))
        return BAD_VALUE;
    put_counters(node, &node->ports[port], attribute == 0x001d, data);
    return 0;
}

/* The port that holds an arrival's addresses. */
static unsigned home_port(struct scripted_arrival at)
{
    return at.node->type == NODE_SWITCH ? 0 : at.port;
}

static int answer_port_info(struct scripted_arrival at, unsigned number, uint8_t *data)
{
    if (number > at.node->port_count)
        return BAD_VALUE;

    const struct scripted_port *port = &at.node->ports[number ? number : home_port(at)];
    put_bits(data, 0, 64, SECRET_KEY);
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

static int answer_subnet(struct scripted *fabric, struct scripted_arrival at, unsigned attribute,
                         uint8_t *mad)
{
    uint8_t *data = mad + 64;

    switch (attribute) {
    case 0x0010:
        memcpy(data, at.node->description, 64);
        return 0;
    case 0x0011:
        put_bits(data, 16, 8, at.node->type);
        put_bits(data, 24, 8, at.node->port_count);
        put_bits(data, 96, 64, at.node->guid);
        put_bits(data, 160, 64, at.node->guid + home_port(at));
        put_bits(data, 288, 8, at.port);
        return 0;
    case 0x0015:
        return answer_port_info(at, (unsigned)get_bits(mad, 184, 8), data);
    case 0x0020:
        return answer_sm_info(fabric, &at.node->ports[home_port(at)], data);
    default:
        return UNSUPPORTED;
    }
}

bool scripted_answer(struct scripted *fabric, struct scripted_arrival at,
                     const struct mad_address *to, uint8_t mad[MAD_SIZE])
{
    unsigned attribute = (unsigned)get_bits(mad, 128, 16);
    int status = BUSY;

    if (at.node->busy_next > 0)
        at.node->busy_next--;
    else if (attribute == at.node->refused_attribute)
        status = UNSUPPORTED;
    else if (mad[1] == 0x04)
        status = answer_performance(at, to, attribute, mad + 64);
    else
        status = answer_subnet(fabric, at, attribute, mad);
    if (status == NO_REPLY)
        return false;
    mad[3] = 0x81;
    /* A directed reply has its direction bit in the status word. */
    put_bits(mad, 32, 16, (unsigned)status | (mad[1] == 0x81 ? 0x8000 : 0));
    return true;
}
