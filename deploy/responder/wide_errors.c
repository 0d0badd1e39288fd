#include "wide_errors.h"

#include "wire.h"

/* CapabilityMask2 stands above five bits of response time. */
enum { AT_CAPABILITIES_2 = 4, HAS_WIDE_ERRORS = 1 << 1 << 5, AT_FIRST_WIDE_ERROR = 72 };

/* Where PortCounters has each, in the order of the wide ones. */
static const struct {
    uint8_t offset;
    uint8_t size;
    uint8_t nibble; /* its mask, if it has only half a byte */
} narrow_errors[] = {
    {4, 2, 0},     /* SymbolErrorCounter */
    {6, 1, 0},     /* LinkErrorRecoveryCounter */
    {7, 1, 0},     /* LinkDownedCounter */
    {8, 2, 0},     /* PortRcvErrors */
    {10, 2, 0},    /* PortRcvRemotePhysicalErrors */
    {12, 2, 0},    /* PortRcvSwitchRelayErrors */
    {14, 2, 0},    /* PortXmitDiscards */
    {16, 1, 0},    /* PortXmitConstraintErrors */
    {17, 1, 0},    /* PortRcvConstraintErrors */
    {19, 1, 0xf0}, /* LocalLinkIntegrityErrors */
    {19, 1, 0x0f}, /* ExcessiveBufferOverrunErrors */
    {22, 2, 0},    /* VL15Dropped */
    {40, 4, 0},    /* PortXmitWait */
    {20, 2, 0},    /* QP1Dropped */
};

void wide_errors_announce(uint8_t *class_port_info_mad)
{
    wire_set_bits(class_port_info_mad + AT_PMA_DATA + AT_CAPABILITIES_2, 4, HAS_WIDE_ERRORS);
}

void wide_errors_fill(uint8_t *extended_mad, const uint8_t *port_counters)
{
    for (size_t i = 0; i < sizeof narrow_errors / sizeof *narrow_errors; i++) {
        uint64_t value = wire_get(port_counters + narrow_errors[i].offset, narrow_errors[i].size);
        unsigned nibble = narrow_errors[i].nibble;

        wire_put(extended_mad + AT_PMA_DATA + AT_FIRST_WIDE_ERROR + 8 * i, 8,
                 nibble ? (value & nibble) >> __builtin_ctz(nibble) : value);
    }
}
