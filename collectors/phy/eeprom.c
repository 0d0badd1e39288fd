/* Reads a module's EEPROM with CableInfo, on a node that has no registers, and decodes it as
 * SFF-8636 or CMIS. The alarm flags are never read, as reading clears them for the firmware. */
#include "collectors/phy/module.h"

#include <assert.h>

enum {
    ATTRIBUTE_CABLE_INFO = 0xff60,
    I2C_ADDRESS = 0x50,
    HEADER = 16,  /* of the attribute, before the EEPROM's bytes */
    LIMITS = 128, /* the page with the limits is kept this far behind its addresses */
    NOT_SEPARABLE = 0x23,
    FIRST_COPPER = 0x0a,
    LAST_PASSIVE_COPPER = 0x0b,
};

struct chunk {
    uint8_t page;
    uint8_t address;
    uint8_t size; /* at most 48 */
};

struct standard {
    uint8_t identifiers[3];
    uint8_t flat_bit; /* in byte 2: the module has only page 0 */
    struct chunk chunks[7];
    uint8_t vendor, part, revision, serial;
    uint8_t values[QUANTITIES]; /* 0 if they are on a page that CableInfo cannot reach */
    uint8_t limits[QUANTITIES];
    void (*decode)(const uint8_t *eeprom, struct module_sample *sample);
};

static enum module_type type_of(unsigned technology, unsigned connector)
{
    if (technology >= FIRST_COPPER)
        return technology <= LAST_PASSIVE_COPPER ? TYPE_PASSIVE_COPPER : TYPE_ACTIVE_CABLE;
    return connector && connector != NOT_SEPARABLE ? TYPE_TRANSCEIVER : TYPE_ACTIVE_CABLE;
}

static void decode_sff(const uint8_t *eeprom, struct module_sample *sample)
{
    enum { CONNECTOR = 130, ETHERNET = 131, LENGTH = 146, TECHNOLOGY = 147, INFINIBAND = 164 };
    static const enum link_speed speeds[] = {SPEED_SDR, SPEED_DDR, SPEED_QDR,
                                             SPEED_FDR, SPEED_EDR, SPEED_HDR};

    sample->identity.type = type_of(eeprom[TECHNOLOGY] >> 4, eeprom[CONNECTOR]);
    /* A transceiver gives its reach there. */
    if (sample->identity.type != TYPE_TRANSCEIVER)
        sample->identity.decimeters = eeprom[LENGTH] * 10;
    for (size_t i = 0; i < COUNT_OF(speeds); i++)
        if (eeprom[INFINIBAND] & BIT(i))
            sample->speeds |= BIT(speeds[i]);
    sample->is_ethernet_only = eeprom[ETHERNET] && !eeprom[INFINIBAND];
}

static void decode_cmis(const uint8_t *eeprom, struct module_sample *sample)
{
    enum { APPLICATIONS = 86, LAST = 114, NO_MORE = 0xff, LENGTH = 202, CONNECTOR = 203 };
    enum { TECHNOLOGY = 212 };
    static const uint8_t codes[SPEED_COUNT] = {
        [SPEED_SDR] = 0x2c, [SPEED_DDR] = 0x2d, [SPEED_QDR] = 0x2e, [SPEED_FDR] = 0x2f,
        [SPEED_EDR] = 0x30, [SPEED_HDR] = 0x31, [SPEED_NDR] = 0x32, [SPEED_XDR] = 0xa0};
    bool has_application = false;

    sample->is_cmis = true;
    sample->identity.type = type_of(eeprom[TECHNOLOGY], eeprom[CONNECTOR]);
    sample->identity.decimeters = cmis_decimeters(eeprom[LENGTH]);
    for (size_t at = APPLICATIONS; at <= LAST && eeprom[at] && eeprom[at] != NO_MORE; at += 4) {
        has_application = true;
        for (enum link_speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
            if (eeprom[at] == codes[speed])
                sample->speeds |= BIT(speed);
    }
    sample->is_ethernet_only = has_application && !sample->speeds;
}

/* clang-format off */
static const struct standard standards[] = {
    {.identifiers = {0x0c, 0x0d, 0x11}, .flat_bit = 2, .decode = decode_sff,
     .chunks = {{0, 22, 36}, {0, 128, 48}, {0, 176, 48}, {3, 128, 24}, {3, 176, 24}},
     .vendor = 148, .part = 168, .revision = 184, .serial = 196,
     .values = {22, 26, 34, 50, 42}, .limits = {128, 144, 176, 192, 184}},
    {.identifiers = {0x18, 0x19, 0x1e}, .flat_bit = 7, .decode = decode_cmis,
     .chunks = {{0, 14, 4}, {0, 86, 32}, {0, 128, 48}, {0, 176, 48}, {2, 128, 16}},
     .vendor = 129, .part = 148, .revision = 164, .serial = 166,
     .values = {14, 16}, .limits = {128, 136}},
};
/* clang-format on */

/* What a visit has gathered so far. */
struct gathering {
    uint8_t chunks_taken;
    uint8_t eeprom[256 + LIMITS];
};

static struct gathering *gathering_of(struct site_visit *visit)
{
    static_assert(sizeof(struct gathering) <= VISIT_SCRATCH, "the EEPROM fits");
    return (struct gathering *)visit->scratch;
}

static const struct standard *standard_of(const uint8_t *eeprom)
{
    for (size_t i = 0; i < COUNT_OF(standards); i++)
        if (memchr(standards[i].identifiers, eeprom[0], sizeof(standards[i].identifiers)))
            return &standards[i];
    return NULL;
}

/* Its size is 0 when there is no more to read. */
static struct chunk next_chunk(const struct gathering *gathering)
{
    const struct standard *standard = standard_of(gathering->eeprom);

    if (gathering->chunks_taken == 0)
        return (struct chunk){0, 0, 3};
    if (!standard)
        return (struct chunk){0};

    struct chunk chunk = standard->chunks[gathering->chunks_taken - 1];
    return chunk.page && (gathering->eeprom[2] & BIT(standard->flat_bit)) ? (struct chunk){0}
                                                                          : chunk;
}

bool eeprom_ask(struct site_visit *visit, struct reader_request *request)
{
    const struct gathering *gathering = gathering_of(visit);
    struct chunk chunk = next_chunk(gathering);
    const uint8_t header[] = {I2C_ADDRESS, chunk.page, 0, chunk.address, 0, 0, 0, chunk.size};

    memcpy(request->payload, header, sizeof(header));
    request->class = CLASS_DIRECTED;
    request->question = QUESTION(ATTRIBUTE_CABLE_INFO, visit->site->port,
                                 .payload = request->payload, .payload_length = sizeof(header));
    /* A chunk that was refused, as for an empty cage, ends the reading. */
    return site_needs_cable_info(visit->site) && visit->turn == gathering->chunks_taken &&
           chunk.size > 0;
}

static uint16_t word_at(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static void decode(const struct standard *standard, const uint8_t *eeprom,
                   struct module_sample *sample)
{
    struct module_identity *identity = &sample->identity;

    sample->is_plugged = true;
    unpad_text(eeprom + standard->vendor, 16, identity->vendor, sizeof(identity->vendor));
    unpad_text(eeprom + standard->part, 16, identity->part, sizeof(identity->part));
    unpad_text(eeprom + standard->revision, 2, identity->revision, sizeof(identity->revision));
    unpad_text(eeprom + standard->serial, 16, identity->serial, sizeof(identity->serial));
    for (enum quantity quantity = 0; quantity < QUANTITIES && standard->values[quantity];
         quantity++) {
        sample->monitored |= BIT(quantity);
        for (size_t i = 0; i < 2; i++)
            sample->limits[quantity][i] =
                word_at(eeprom + LIMITS + standard->limits[quantity] + 2 * i);
        for (size_t i = 0; i < (quantity < RECEIVE_POWER ? 1 : PORT_LANES_MOST); i++)
            sample->values[quantity][i] = word_at(eeprom + standard->values[quantity] + 2 * i);
    }
    standard->decode(eeprom, sample);
}

bool eeprom_take(struct site_visit *visit, const uint8_t *data, struct module_sample *sample)
{
    struct gathering *gathering = gathering_of(visit);
    struct chunk chunk = next_chunk(gathering);

    if (data[1] != chunk.page || data[3] != chunk.address)
        return false;
    memcpy(gathering->eeprom + (chunk.page ? LIMITS : 0) + chunk.address, data + HEADER,
           chunk.size);
    gathering->chunks_taken++;

    const struct standard *standard = standard_of(gathering->eeprom);
    if (!standard || next_chunk(gathering).size > 0)
        return false;
    *sample = (struct module_sample){0};
    decode(standard, gathering->eeprom, sample);
    return true;
}
