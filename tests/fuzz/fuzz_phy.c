/* Replies to the phy collector. Each line is "SUBJECT PAGE OFFSET VALUE..." and sets bytes of the
 * MAD in every later reply on that subject; a blank line lets a round pass. The subject is the low
 * byte of a register, or of another attribute, and the page is the XOR of what selects a page. */
#include "collectors/phy/memory.h"
#include "exporter/api/inventory.h"
#include "exporter/commands/support/parts_list.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"
#include "tests/unit/phy_rig.h"

enum { MOST_PATCHES = 1024, MOST_ROUNDS = 8, CHANGES_LINK = 255, CABLE_INFO = 0x60 };

static struct patch {
    uint8_t subject;
    uint8_t page;
    uint8_t offset;
    uint8_t value;
} patches[MOST_PATCHES];
static size_t patch_count;

static uint8_t page_of(const uint8_t *mad)
{
    if (mad[AT_ATTRIBUTE + 1] == CABLE_INFO)
        return mad[MAD_DATA_OFFSET + 1] ^ mad[MAD_DATA_OFFSET + 3];
    return mad[AT_REGISTER + 3] ^ mad[AT_REGISTER + 7];
}

static void require_harmless(const uint8_t *mad)
{
    unsigned id = register_of(mad);

    REQUIRE(mad[3] == 0x81);
    for (size_t i = AT_REGISTER + 8; id && i < MAD_SIZE; i++)
        REQUIRE(mad[i] == 0);
    /* PPCNT's bit that clears the counters is in this byte. */
    REQUIRE(!id || mad[AT_REGISTER + 4] == 0 || id == 0x5031);
}

/* A patch of the first byte loses the reply. The transaction ID stays, or the engine would wait. */
static bool answer(uint16_t lid, uint8_t *mad)
{
    uint8_t subject = register_of(mad) ? (uint8_t)register_of(mad) : mad[AT_ATTRIBUTE + 1];
    uint8_t page = page_of(mad);

    (void)lid;
    require_harmless(mad);
    for (const struct patch *patch = patches; patch < patches + patch_count; patch++)
        if (patch->subject == subject && patch->page == page && patch->offset / 8 != 1)
            mad[patch->offset] = patch->value;
    return mad[0] == 1;
}

static void require_valid_inventory(void)
{
    struct buf text = {0};

    require_clean_source(inventory_json_new(&phy_rig.roster, (struct inventory_query){0}), &text);

    json_t *inventory = json_loadb(text.data, text.length, 0, NULL);
    REQUIRE(inventory);
    text.length = 0;
    parts_list_put_table(inventory, &text);
    parts_list_put_csv(inventory, &text);
    require_clean_text(text.data, text.length);
    json_decref(inventory);
    buf_fini(&text);
}

static void require_storable(void)
{
    struct buf text = {0};
    struct error error;

    state_text_write(&cable_state_format, phy_rig.roster.own, &text);
    REQUIRE_EXPLAINED(state_text_read(&cable_state_format, NULL, &text, &error) == 0, error.text);
    buf_fini(&text);
}

static void take_line(char *line)
{
    struct patch patch = {.subject = (uint8_t)take_number(&line)};

    patch.page = (uint8_t)take_number(&line);
    patch.offset = (uint8_t)take_number(&line);
    for (size_t i = 0; patch.subject == CHANGES_LINK && i < 2; i++) {
        phy_rig.topology->ports[i].state = patch.page % (LINK_ACTIVE + 1);
        phy_rig.topology->ports[i].link.active =
            (struct link_mode){patch.offset % 13, patch.offset / 13 % SPEED_COUNT};
    }
    for (; line && *line && patch_count < MOST_PATCHES; patch.offset++) {
        patch.value = (uint8_t)take_number(&line);
        patches[patch_count++] = patch;
    }
}

void fuzz(char *input, size_t length)
{
    (void)length;
    patch_count = 0;
    phy_rig_begin(0xd2f2, 2, "");
    phy_rig.answer = answer;
    for (unsigned round = 0; input && round < MOST_ROUNDS; round++) {
        for (char *line; *(line = take_piece(&input, "\n"));)
            take_line(line);
        phy_rig_run(5 * MINUTE_MS);
        require_valid_scrape(phy_rig.view);
    }
    require_valid_inventory();
    require_storable();
    phy_rig_end();
}
