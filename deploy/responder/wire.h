/* The parts of a MAD that the responder looks at. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAD_BYTES = 256,
    AT_CLASS = 1,
    AT_CLASS_VERSION = 2,
    AT_METHOD = 3,
    AT_STATUS = 4,
    AT_HOP_COUNT = 7,
    AT_TRANSACTION = 8,
    AT_ATTRIBUTE = 16,
    AT_MODIFIER = 20,
    HEADER_BYTES = 24,
    AT_VENDOR_DATA = 32,
    AT_REGISTER = 36,
    AT_SMP_DATA = 64,
    AT_PMA_DATA = 64,
    AT_PATH = 128,
    MAX_HOPS = 63,
    SMP_DATA_BYTES = 64,
    BLOCK_BYTES = MAD_BYTES - AT_REGISTER,
};

enum { CLASS_SMP = 0x01, CLASS_PERFORMANCE = 0x04, CLASS_VENDOR = 0x0a, CLASS_DIRECTED_SMP = 0x81 };
enum { METHOD_GET = 0x01, METHOD_RESPONSE = 0x80, DIRECTION_RETURNING = 0x8000 };
enum { STATUS_NO_ATTRIBUTE = 0x0c, STATUS_NO_REGISTER = 0x14, STATUS_BAD_INDEX = 0x1c };

enum {
    ATTRIBUTE_CLASS_PORT_INFO = 0x0001,
    ATTRIBUTE_NODE_INFO = 0x0011,
    ATTRIBUTE_RESET = 0x0012,
    ATTRIBUTE_GENERAL_INFO = 0x0017,
    ATTRIBUTE_CONFIGURATION = 0x0050,
    ATTRIBUTE_REGISTER = 0x0051,
    PMA_COUNTERS = 0x0012,
    PMA_COUNTERS_EXTENDED = 0x001d,
    SMP_PORT_INFO = 0x0015,
    SMP_STATE_TABLE = 0x0034,
    FIRST_VENDOR_SMP = 0xff00,
    SMP_GENERAL_INFO = 0xff17,
    SMP_ADAPTIVE_ROUTING_INFO = 0xff20,
    SMP_CONFIGURATION = 0xff50,
    SMP_SEMAPHORE = 0xff53,
    SMP_CABLE_INFO = 0xff60,
    SMP_EXTENDED_PORT_INFO = 0xff90,
};

enum {
    PMLP = 0x5002,
    PTYS = 0x5004,
    PPCNT = 0x5008,
    PLIB = 0x500a,
    PDDR = 0x5031,
    PPHCR = 0x503e,
    PLLP = 0x504a,
    MFSM = 0x9003,
    MFSL = 0x9004,
    MTMP = 0x900a,
    MCIA = 0x9014,
};

static inline uint64_t wire_get(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

static inline void wire_put(uint8_t *bytes, size_t size, uint64_t value)
{
    for (; size > 0; value >>= 8)
        bytes[--size] = (uint8_t)value;
}

static inline void wire_set_bits(uint8_t *bytes, size_t size, uint64_t bits)
{
    wire_put(bytes, size, wire_get(bytes, size) | bits);
}

static inline unsigned wire_status(const uint8_t *mad)
{
    return (unsigned)wire_get(mad + AT_STATUS, 2) & ~(unsigned)DIRECTION_RETURNING;
}

static inline void wire_turn_into_reply(uint8_t *mad, unsigned status)
{
    mad[AT_METHOD] = METHOD_GET | METHOD_RESPONSE;
    wire_put(mad + AT_STATUS, 2,
             status | (mad[AT_CLASS] == CLASS_DIRECTED_SMP ? DIRECTION_RETURNING : 0));
}

/* Zero unless the route is directed. */
static inline unsigned wire_hops(const uint8_t *mad)
{
    return mad[AT_CLASS] == CLASS_DIRECTED_SMP ? mad[AT_HOP_COUNT] & MAX_HOPS : 0;
}

static inline bool wire_is_smp(const uint8_t *mad)
{
    return mad[AT_CLASS] == CLASS_SMP || mad[AT_CLASS] == CLASS_DIRECTED_SMP;
}

static inline unsigned wire_attribute(const uint8_t *mad)
{
    return (unsigned)wire_get(mad + AT_ATTRIBUTE, 2);
}

static inline uint32_t wire_modifier(const uint8_t *mad)
{
    return (uint32_t)wire_get(mad + AT_MODIFIER, 4);
}

static inline bool wire_asks_for_register(const uint8_t *mad)
{
    return !wire_is_smp(mad) && wire_attribute(mad) == ATTRIBUTE_REGISTER;
}

/* The register's id, or else the attribute's. The two never coincide. */
static inline uint16_t wire_subject(const uint8_t *mad)
{
    return (uint16_t)(wire_asks_for_register(mad) ? wire_modifier(mad) : wire_attribute(mad));
}
