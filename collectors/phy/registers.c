#include "collectors/phy/registers.h"

#include <assert.h>

enum {
    ATTRIBUTE_REGISTER = 0x0051,
    BLOCK_HEADER = 4, /* the number of the block, before the register */
    INDEX_BYTES = 8,  /* all that a request ever sets is within them */
    NUMBERING_INFINIBAND = 1,
};

/* The only registers that are ever asked for. */
static const struct layout {
    uint16_t id;
    uint8_t index;      /* the field that selects a sensor, a fan or a port */
    uint8_t page_field; /* the field that selects */
    uint8_t page;       /* this page or group */
    uint8_t option;     /* a field that is set to 1 */
} layouts[QUERY_COUNT] = {
    /* clang-format off */
    [QUERY_MSGI] =            {.id = 0x9021},
    [QUERY_MTCAP] =           {.id = 0x9009},
    [QUERY_MTMP] =            {0x900a, .index = MTMP_SENSOR},
    [QUERY_MFCR] =            {.id = 0x9001},
    [QUERY_MFSM] =            {0x9003, .index = FAN_TACHOMETER},
    [QUERY_MFSL] =            {0x9004, .index = FAN_TACHOMETER},
    [QUERY_FORE] =            {.id = 0x9007},
    [QUERY_MSPS] =            {.id = 0x900d},
    [QUERY_PLIB] =            {0x500a, .index = PORT_NUMBER},
    [QUERY_PMLP] =            {0x5002, .index = PORT_NUMBER},
    [QUERY_PLLP] =            {0x504a, .index = PORT_NUMBER},
    [QUERY_PDDR_LINK] =       {0x5031, PORT_NUMBER, PDDR_PAGE, .page = 0},
    [QUERY_PDDR_STATUS] =     {0x5031, PORT_NUMBER, PDDR_PAGE, .page = 1},
    [QUERY_PDDR_MODULE] =     {0x5031, PORT_NUMBER, PDDR_PAGE, .page = 3, .option = PDDR_MICROWATTS},
    [QUERY_PDDR_DOWN] =       {0x5031, PORT_NUMBER, PDDR_PAGE, .page = 6},
    [QUERY_PPCNT_ERRORS] =    {0x5008, PORT_NUMBER, PPCNT_GROUP, .page = 0x16},
    [QUERY_PPCNT_PLR] =       {0x5008, PORT_NUMBER, PPCNT_GROUP, .page = 0x22},
    [QUERY_PPCNT_HISTOGRAM] = {0x5008, PORT_NUMBER, PPCNT_GROUP, .page = 0x23},
    [QUERY_PPHCR] =           {0x503e, .index = PORT_NUMBER},
    /* clang-format on */
};

/* Bits `high` to `low` of the big-endian word of `length` bytes at `offset`. */
struct position {
    uint8_t offset;
    uint8_t length;
    uint8_t high;
    uint8_t low;
    uint8_t stride; /* bytes from one item to the next */
};

/* clang-format off */
#define BITS(offset, high, low) {offset, 4, high, low, 0}
#define EACH(offset, high, low, stride) {offset, 4, high, low, stride}
#define HALVES(offset) {offset, 2, 15, 0, 2}
#define COUNTERS(offset) {offset, 8, 63, 0, 8}
#define TEXT(offset, length, stride) {offset, length, 0, 0, stride}

static const struct position positions[FIELD_COUNT] = {
    [NO_FIELD] =               {0},
    [PORT_NUMBER] =            BITS(0x00, 23, 16),
    [PORT_NUMBER_HIGH] =       BITS(0x00, 13, 12),
    [PORT_NUMBERING] =         BITS(0x00, 15, 14),

    [GENERAL_UPTIME] =         BITS(0x1c, 31, 0),
    [GENERAL_PSID] =           TEXT(0x30, 16, 0),
    [GENERAL_FIRMWARE] =       EACH(0x44, 31, 0, 4),
    [GENERAL_HAS_REGISTERS] =  BITS(0x80, 20, 20),
    [MSGI_SERIAL] =            TEXT(0x00, 24, 0),
    [MSGI_PART] =              TEXT(0x20, 20, 0),
    [MSGI_REVISION] =          TEXT(0x38, 4, 0),
    [MSGI_PRODUCT] =           TEXT(0x40, 64, 0),

    [MTCAP_SENSORS] =          COUNTERS(0x08),
    [MTMP_SENSOR] =            BITS(0x00, 11, 0),
    [MTMP_TEMPERATURE] =       BITS(0x04, 15, 0),
    [MTMP_LIMIT] =             BITS(0x0c, 15, 0),
    [MFCR_TACHOMETERS] =       BITS(0x04, 31, 16),
    [FAN_TACHOMETER] =         BITS(0x00, 27, 24),
    [FAN_RPM] =                BITS(0x04, 15, 0),
    [FORE_TOO_SLOW] =          BITS(0x00, 31, 16),
    [FORE_TOO_FAST] =          BITS(0x04, 31, 16),
    /* NVIDIA does not publish MSPS's fields. Others have inferred them from real switches. */
    [MSPS_PRESENCE] =          EACH(0x00, 31, 28, 80),
    [MSPS_DC] =                EACH(0x00, 7, 4, 80),
    [MSPS_WATTS] =             EACH(0x08, 30, 0, 80),
    [MSPS_SERIAL] =            TEXT(0x10, 12, 80),
    [MSPS_PART] =              TEXT(0x30, 16, 80),

    [PLIB_PORT] =              BITS(0x00, 9, 0),
    [PMLP_WIDTH] =             BITS(0x00, 7, 0),
    [PMLP_MODULE_LANE] =       EACH(0x04, 19, 16, 4),
    [PLLP_CAGE] =              BITS(0x00, 9, 0),
    [PLLP_PORT] =              BITS(0x04, 11, 8),
    [PLLP_SPLIT] =             BITS(0x04, 3, 0),

    [PDDR_PAGE] =              BITS(0x04, 7, 0),
    [PDDR_CABLE_SPEEDS] =      BITS(0x18, 8, 0),
    [PDDR_FEC] =               BITS(0x24, 31, 16),
    [PDDR_STATUS] =            BITS(0x0c, 15, 0),
    [PDDR_MESSAGE] =           TEXT(0x14, 200, 0),
    [PDDR_BLAME] =             BITS(0x08, 3, 0),
    [PDDR_LOCAL_REASON] =      BITS(0x0c, 7, 0),
    [PDDR_REMOTE_REASON] =     BITS(0x10, 7, 0),
    [PDDR_MICROWATTS] =        BITS(0x04, 30, 29),
    [PDDR_ETHERNET_CODES] =    BITS(0x08, 15, 0),
    [PDDR_CABLE_TYPE] =        BITS(0x0c, 31, 28),
    [PDDR_LENGTH] =            BITS(0x0c, 23, 16),
    [PDDR_FORM] =              BITS(0x0c, 15, 8),
    [PDDR_VENDOR] =            TEXT(0x1c, 16, 0),
    [PDDR_PART] =              TEXT(0x2c, 16, 0),
    [PDDR_REVISION] =          TEXT(0x3c, 4, 0),
    [PDDR_SERIAL] =            TEXT(0x44, 16, 0),
    [PDDR_TEMPERATURE] =       HALVES(0x54),
    [PDDR_VOLTAGE] =           HALVES(0x56),
    [PDDR_RECEIVE] =           HALVES(0x58),
    [PDDR_TRANSMIT] =          HALVES(0x68),
    [PDDR_BIAS] =              HALVES(0x78),
    [PDDR_LIMITS] =            HALVES(0x88),
    [PDDR_INFINIBAND_CODES] =  BITS(0xa0, 9, 0),
    [PDDR_BIAS_SHIFT] =        BITS(0xa0, 11, 10),
    [PDDR_MONITORS] =          BITS(0xa4, 15, 8),

    [PPCNT_GROUP] =            BITS(0x00, 5, 0),
    [PPCNT_AGE] =              COUNTERS(0x08),
    [PPCNT_BITS] =             COUNTERS(0x10),
    [PPCNT_SYMBOL_ERRORS] =    COUNTERS(0x18),
    [PPCNT_RAW_ERRORS] =       COUNTERS(0x28),
    [PPCNT_EFFECTIVE_ERRORS] = COUNTERS(0x84),
    [PPCNT_RESENT] =           COUNTERS(0x28),
    [PPCNT_BIN] =              COUNTERS(0x08),
    [PPHCR_BIN_COUNT] =        BITS(0x04, 23, 16),
    [PPHCR_BIN_FEWEST] =       EACH(0x10, 5, 0, 4),
    [PPHCR_BIN_MOST] =         EACH(0x10, 21, 16, 4),
};
/* clang-format on */

static const uint8_t *locate(const uint8_t *data, const struct position *at, unsigned item)
{
    size_t offset = at->offset + (size_t)at->stride * item;

    assert(offset + at->length <= REGISTER_BLOCK);
    return data + offset;
}

static uint64_t mask_of(const struct position *at)
{
    return UINT64_MAX >> (63 - (at->high - at->low));
}

uint64_t register_item(const uint8_t *data, enum register_field field, unsigned item)
{
    const struct position *at = &positions[field];
    const uint8_t *bytes = locate(data, at, item);
    uint64_t word = 0;

    for (size_t i = 0; i < at->length; i++)
        word = word << 8 | bytes[i];
    return word >> at->low & mask_of(at);
}

void unpad_text(const uint8_t *padded, size_t length, char *out, size_t size)
{
    length = strnlen((const char *)padded, MIN(length, size - 1));
    memcpy(out, padded, length);
    out[length] = '\0';

    const char *trimmed = text_trim(out);
    memmove(out, trimmed, strlen(trimmed) + 1);
}

void register_text(const uint8_t *data, enum register_field field, unsigned item, char *out,
                   size_t size)
{
    unpad_text(locate(data, &positions[field], item), positions[field].length, out, size);
}

/* The mask keeps a value that is too large out of the neighbouring bits. */
static void put(struct reader_request *request, enum register_field field, uint64_t value)
{
    const struct position *at = &positions[field];
    uint64_t word = (value & mask_of(at)) << at->low;

    assert(at->offset + at->length <= INDEX_BYTES);
    for (size_t i = at->length; i-- > 0; word >>= 8)
        request->payload[BLOCK_HEADER + at->offset + i] |= (uint8_t)word;
}

bool register_ask_at(const struct site_visit *visit, unsigned index, struct reader_request *request)
{
    const struct layout *layout = &layouts[visit->step->kind];

    static_assert(BLOCK_HEADER + INDEX_BYTES <= REQUEST_PAYLOAD, "the index fits");
    assert(layout->id);
    request->class = CLASS_VENDOR;
    request->question = QUESTION(ATTRIBUTE_REGISTER, layout->id, .payload = request->payload,
                                 .payload_length = BLOCK_HEADER + INDEX_BYTES);
    put(request, layout->index, index);
    if (layout->index == PORT_NUMBER)
        put(request, PORT_NUMBER_HIGH, index >> 8);
    put(request, layout->page_field, layout->page);
    put(request, layout->option, 1);
    return visit->site->node->lid != 0;
}

bool register_ask(struct site_visit *visit, struct reader_request *request)
{
    return register_ask_at(visit, 0, request);
}

void register_use_infiniband_number(struct reader_request *request)
{
    put(request, PORT_NUMBERING, NUMBERING_INFINIBAND);
}

void register_use_block(struct reader_request *request, uint8_t block)
{
    request->payload[1] = block;
}

const uint8_t *register_open_reply(const struct mad_reply *reply)
{
    static const uint8_t ones[INDEX_BYTES] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
    const struct layout *layout = layouts;

    /* A bus that has failed reads as ones. */
    if (memcmp(reply->data + BLOCK_HEADER, ones, sizeof(ones)) == 0)
        return NULL;
    if (reply->question.attribute != ATTRIBUTE_REGISTER)
        return reply->data;

    const uint8_t *asked = reply->question.payload + BLOCK_HEADER;
    const uint8_t *data = reply->data + BLOCK_HEADER;
    if (memcmp(reply->data, reply->question.payload, sizeof(uint16_t)) != 0)
        return NULL;
    /* Only the first block has the index. */
    if (reply->question.payload[1])
        return data;
    while (layout->id != reply->question.modifier)
        layout++;
    return register_get(data, layout->index) == register_get(asked, layout->index) &&
                   register_get(data, layout->page_field) == register_get(asked, layout->page_field)
               ? data
               : NULL;
}
