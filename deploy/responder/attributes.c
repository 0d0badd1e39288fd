#include "attributes.h"

#include "registers.h"
#include "wire.h"

#include <string.h>

enum { CABLE_DATA_AT = 16, MAX_CABLE_READ = 48, EEPROM_I2C_ADDRESS = 0x50, LAST_CABLE_PAGE = 15 };
enum {
    CABLE_BAD_PORT = 0x0100,
    CABLE_ABSENT = 0x0300,
    CABLE_BAD_PAGE = 0x0500,
    CABLE_BAD_RANGE = 0x0600,
    CABLE_BAD_I2C_ADDRESS = 0x0700,
};

struct key attribute_key(const struct node_file *file, const uint8_t *mad)
{
    uint16_t subject = wire_subject(mad);

    if (wire_asks_for_register(mad))
        return register_key(file, mad);
    return (struct key){subject, (uint16_t)wire_modifier(mad),
                        subject == SMP_CABLE_INFO ? mad[AT_SMP_DATA + 1] : 0};
}

static unsigned answer_general_info(const struct node_file *file, uint8_t *mad)
{
    uint8_t image[IMAGE_BYTES];

    if (!node_file_read(file, attribute_key(file, mad), image))
        return STATUS_BAD_INDEX;
    if (wire_is_smp(mad))
        memcpy(mad + AT_SMP_DATA, image, SMP_DATA_BYTES);
    else
        memcpy(mad + AT_VENDOR_DATA, image, MAD_BYTES - AT_VENDOR_DATA);
    return 0;
}

/* A port's image holds only its module's number, under which MCIA's images are filed. */
static unsigned answer_cable_info(const struct node_file *file, uint8_t *mad)
{
    uint8_t *data = mad + AT_SMP_DATA;
    size_t address = wire_get(data + 2, 2);
    size_t size = wire_get(data + 6, 2);
    struct key key = attribute_key(file, mad);
    uint8_t image[IMAGE_BYTES];

    if (!node_file_read(file, key, image))
        return CABLE_BAD_PORT;
    if (data[0] != EEPROM_I2C_ADDRESS)
        return CABLE_BAD_I2C_ADDRESS;
    if (size == 0 || size > MAX_CABLE_READ || address + size > sizeof image)
        return CABLE_BAD_RANGE;

    uint16_t module = image[0];
    if (!node_file_read(file, (struct key){MCIA, module, 0}, image))
        return CABLE_ABSENT;
    if (key.page > LAST_CABLE_PAGE ||
        !node_file_read(file, (struct key){MCIA, module, key.page}, image))
        return CABLE_BAD_PAGE;
    memcpy(data + CABLE_DATA_AT, image + address, size);
    return 0;
}

/* mstflint reads the chip's id here before anything else. Each word is an image of its own. */
static unsigned answer_configuration(const struct node_file *file, uint8_t *mad)
{
    uint32_t modifier = wire_modifier(mad);
    uint32_t address = modifier >> 24 << 16 | (modifier & 0xffff);
    size_t at = wire_is_smp(mad) ? AT_SMP_DATA + 8 : AT_VENDOR_DATA;
    size_t end = wire_is_smp(mad) ? AT_SMP_DATA + SMP_DATA_BYTES : MAD_BYTES;
    uint8_t image[IMAGE_BYTES];

    for (unsigned left = modifier >> 16 & 0x3f; left > 0 && at < end; left--) {
        struct key key = {ATTRIBUTE_CONFIGURATION, (uint16_t)(address >> 16), (uint16_t)address};

        wire_put(mad + at, 4, node_file_read(file, key, image) ? wire_get(image, 4) : 0);
        at += 4;
        address += 4;
    }
    return 0;
}

static const struct {
    bool is_smp;
    uint16_t attribute;
    unsigned (*answer)(const struct node_file *file, uint8_t *mad);
} handlers[] = {
    {false, ATTRIBUTE_REGISTER, register_answer},
    {false, ATTRIBUTE_GENERAL_INFO, answer_general_info},
    {false, ATTRIBUTE_CLASS_PORT_INFO, answer_general_info},
    {false, ATTRIBUTE_CONFIGURATION, answer_configuration},
    {true, SMP_GENERAL_INFO, answer_general_info},
    {true, SMP_ADAPTIVE_ROUTING_INFO, answer_general_info},
    {true, SMP_CABLE_INFO, answer_cable_info},
    {true, SMP_CONFIGURATION, answer_configuration},
};

unsigned attribute_answer(const struct node_file *file, uint8_t *mad)
{
    uint16_t attribute = (uint16_t)wire_attribute(mad);
    bool is_configuration = attribute == ATTRIBUTE_CONFIGURATION || attribute == SMP_CONFIGURATION;

    if (!node_file_knows(file, attribute))
        return STATUS_NO_ATTRIBUTE;
    /* mstflint gives up unless its writes there are acknowledged. */
    if (mad[AT_METHOD] != METHOD_GET)
        return is_configuration ? 0 : STATUS_NO_ATTRIBUTE;
    for (size_t i = 0; i < sizeof handlers / sizeof *handlers; i++)
        if (handlers[i].is_smp == wire_is_smp(mad) && handlers[i].attribute == attribute)
            return handlers[i].answer(file, mad);
    return STATUS_NO_ATTRIBUTE;
}
