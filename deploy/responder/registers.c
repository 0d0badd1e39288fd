#include "registers.h"

#include "wire.h"

#include <string.h>

enum { NO_SUCH_PORT = 0xfffe, MAX_BLOCKS = 16, MODULE_PAGE = 3, IN_MICROWATTS = 0x100 };
enum { EEPROM_AT = 0x10, MAX_EEPROM_READ = 128, MODULE_ABSENT = 3 };

enum numbering { PLAIN, LOCAL_PORT, EITHER_PORT };

/* Each mask covers the register's first eight bytes. */
static const struct indexing {
    uint16_t id;
    enum numbering numbering;
    uint64_t index;
    uint64_t page;
    uint64_t echoed;
} indexings[] = {
    {PMLP, LOCAL_PORT, 0x00ff000000000000, 0, 0x00ff300000000000},
    {PLIB, LOCAL_PORT, 0x00ff000000000000, 0, 0x00ff300000000000},
    {PLLP, LOCAL_PORT, 0x00ff000000000000, 0, 0x00ff300000000000},
    {PTYS, EITHER_PORT, 0x00ff000000000000, 0, 0x00fff00700000000},
    {PPHCR, EITHER_PORT, 0x00ff000000000000, 0, 0x00fff0f000000000},
    {PPCNT, EITHER_PORT, 0x00ff000000000000, 0x0000003f00000000, 0xffffffff00000f00},
    {PDDR, EITHER_PORT, 0x00ff000000000000, 0x00000000000000ff, 0xffffffff600000ff},
    {MFSM, PLAIN, 0xff00000000000000, 0, 0xff00000000000000},
    {MFSL, PLAIN, 0xff00000000000000, 0, 0xff00000000000000},
    {MTMP, PLAIN, 0x00000fff00000000, 0, 0x00000fff00000000},
    {MCIA, PLAIN, 0x00ff000000000000, 0x0000000000ff0000, 0x00ff0000ffffffff},
};

static struct indexing indexing_of(const uint8_t *mad)
{
    for (size_t i = 0; i < sizeof indexings / sizeof *indexings; i++)
        if (indexings[i].id == wire_subject(mad))
            return indexings[i];
    return (struct indexing){.id = wire_subject(mad)};
}

static uint16_t field(uint64_t words, uint64_t mask)
{
    return mask ? (uint16_t)((words & mask) >> __builtin_ctzll(mask)) : 0;
}

static uint16_t port_of(const struct node_file *file, enum numbering numbering, uint64_t words)
{
    uint16_t number = field(words, 0x00ff000000000000);
    unsigned high_bits = field(words, 0x0000300000000000);
    unsigned pnat = numbering == EITHER_PORT ? field(words, 0x0000c00000000000) : 0;

    if (high_bits || pnat > 1 || (pnat == 1 && file->header.refuses_port_numbers))
        return NO_SUCH_PORT;
    if (pnat == 0)
        number = file->header.port_of_local_number[number];
    return number ? number : NO_SUCH_PORT;
}

struct key register_key(const struct node_file *file, const uint8_t *mad)
{
    struct indexing indexing = indexing_of(mad);
    uint64_t words = wire_get(mad + AT_REGISTER, 8);

    return (struct key){.subject = indexing.id,
                        .index = indexing.numbering == PLAIN
                                     ? field(words, indexing.index)
                                     : port_of(file, indexing.numbering, words),
                        .page = field(words, indexing.page)};
}

void register_redirect(uint8_t *mad, unsigned index)
{
    uint64_t mask = indexing_of(mad).index;
    uint64_t words = wire_get(mad + AT_REGISTER, 8);

    if (mask)
        wire_put(mad + AT_REGISTER, 8,
                 (words & ~mask) | ((uint64_t)index << __builtin_ctzll(mask) & mask));
}

static bool read_eeprom(const struct node_file *file, struct key key, const uint8_t *asked,
                        uint8_t *image)
{
    size_t address = wire_get(asked + 6, 2);
    size_t size = wire_get(asked + 10, 2);
    uint8_t page[IMAGE_BYTES];

    if (size > MAX_EEPROM_READ || address + size > sizeof page)
        return false;
    wire_put(image + 10, 2, size);
    if (node_file_read(file, key, page))
        memcpy(image + EEPROM_AT, page + address, size);
    else
        image[3] = MODULE_ABSENT;
    return true;
}

unsigned register_answer(const struct node_file *file, uint8_t *mad)
{
    uint8_t *data = mad + AT_REGISTER;
    uint64_t words = wire_get(data, 8);
    size_t block = wire_get(mad + AT_VENDOR_DATA, 2);
    struct key key = register_key(file, mad);
    uint8_t image[2 * BLOCK_BYTES] = {0};

    if (!node_file_knows(file, key.subject))
        return STATUS_NO_REGISTER;
    if (key.subject == PDDR && key.page == MODULE_PAGE && field(words, 0x60000000) == 1)
        key.page |= IN_MICROWATTS;
    if (block >= MAX_BLOCKS || !(key.subject == MCIA ? read_eeprom(file, key, data, image)
                                                     : node_file_read(file, key, image)))
        return STATUS_BAD_INDEX;

    wire_put(image, 8, wire_get(image, 8) | (words & indexing_of(mad).echoed));
    memset(data, 0, BLOCK_BYTES);
    if (block < sizeof image / BLOCK_BYTES)
        memcpy(data, image + block * BLOCK_BYTES, BLOCK_BYTES);
    return 0;
}
