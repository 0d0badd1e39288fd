/* Decodes PDDR's page on the module, which the firmware fills from the module's EEPROM. */
#include "collectors/phy/module.h"

enum {
    CABLE_UNPLUGGED = 4,
    CABLE_TYPES = 8, /* with room for those of later firmware */
    CMIS_FORMS = 1 << 5 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 10,
    /* No module's upper limit for light is below this many microwatts, or above this many dBm. */
    BETWEEN_POWER_UNITS = 50,
};

static const struct {
    enum register_field values;
    unsigned monitor_bit;
} sources[QUANTITIES] = {
    [TEMPERATURE] = {PDDR_TEMPERATURE, 0},
    [VOLTAGE] = {PDDR_VOLTAGE, 1},
    [RECEIVE_POWER] = {PDDR_RECEIVE, 3},
    [TRANSMIT_POWER] = {PDDR_TRANSMIT, 2},
    [BIAS] = {PDDR_BIAS, 4},
};

/* Older firmware ignores the request for microwatts, and only the limits show that. */
static void find_power_unit(struct module_sample *sample)
{
    const uint16_t *limits = sample->limits[RECEIVE_POWER];

    if (!limits[0] && !limits[1])
        limits = sample->limits[TRANSMIT_POWER];
    if (!limits[0] && !limits[1])
        sample->monitored &= (uint8_t) ~(BIT(RECEIVE_POWER) | BIT(TRANSMIT_POWER));
    sample->power_unit = abs((int16_t)limits[0]) < BETWEEN_POWER_UNITS && (limits[0] || limits[1])
                             ? POWER_IN_DBM
                             : POWER_IN_MICROWATTS;
}

static void take_monitors(const uint8_t *data, struct module_sample *sample)
{
    uint64_t listed = register_get(data, PDDR_MONITORS); /* 0 on older firmware */

    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        if (!listed || (listed & BIT(sources[quantity].monitor_bit)))
            sample->monitored |= BIT(quantity);
        for (unsigned i = 0; i < 2; i++)
            sample->limits[quantity][i] =
                (uint16_t)register_item(data, PDDR_LIMITS, 2 * quantity + i);
        for (unsigned i = 0; i < (quantity < RECEIVE_POWER ? 1 : MODULE_LANES_MOST); i++)
            sample->values[quantity][i] =
                (uint16_t)register_item(data, sources[quantity].values, i);
    }
    sample->bias_shift = (uint8_t)register_get(data, PDDR_BIAS_SHIFT);
    find_power_unit(sample);
}

bool module_sample_of_pddr(const uint8_t *data, struct module_sample *sample)
{
    struct module_identity identity = {0};
    uint64_t type = register_get(data, PDDR_CABLE_TYPE);
    uint64_t form = register_get(data, PDDR_FORM);
    uint8_t length = (uint8_t)register_get(data, PDDR_LENGTH);

    *sample = (struct module_sample){0};
    register_text(data, PDDR_VENDOR, 0, identity.vendor, sizeof(identity.vendor));
    register_text(data, PDDR_PART, 0, identity.part, sizeof(identity.part));
    register_text(data, PDDR_SERIAL, 0, identity.serial, sizeof(identity.serial));
    register_text(data, PDDR_REVISION, 0, identity.revision, sizeof(identity.revision));
    if (type == CABLE_UNPLUGGED || (!*identity.part && !*identity.serial))
        return true;

    sample->is_plugged = true;
    sample->is_cmis = form < 32 && (CMIS_FORMS & BIT(form));
    identity.type = type < TYPES ? (uint8_t)type : TYPE_UNKNOWN;
    identity.decimeters = sample->is_cmis ? cmis_decimeters(length) : length * 10;
    sample->identity = identity;
    sample->is_ethernet_only =
        register_get(data, PDDR_ETHERNET_CODES) && !register_get(data, PDDR_INFINIBAND_CODES);
    take_monitors(data, sample);
    return type < CABLE_TYPES;
}
