/* A switch's power supplies: MSPS. */
#include "collectors/phy/readers.h"

enum { SUPPLIES = 2, PRESENT = 5, DC_GOOD = 1, MOST_WATTS = 20000 };

struct supply {
    bool was_present; /* at any time, as a switch may be built with one supply */
    bool is_up;
    uint32_t watts;
    char part[17];
    char serial[13];
};

struct supplies {
    uint64_t read_ms;
    struct supply items[SUPPLIES];
};

static bool gives_power(const uint8_t *data, unsigned i)
{
    return register_item(data, MSPS_PRESENCE, i) == PRESENT &&
           register_item(data, MSPS_DC, i) == DC_GOOD;
}

static void take(struct site_visit *visit, const uint8_t *data)
{
    struct supplies *supplies = visit->state;

    /* A switch that answers has power. Directors show both supplies as failed all the same. */
    if (!gives_power(data, 0) && !gives_power(data, 1))
        return;
    supplies->read_ms = visit->now_ms;
    for (unsigned i = 0; i < SUPPLIES; i++) {
        struct supply *supply = &supplies->items[i];
        uint64_t watts = register_item(data, MSPS_WATTS, i);

        supply->is_up = gives_power(data, i);
        supply->watts = supply->is_up && watts <= MOST_WATTS ? (uint32_t)watts : 0;
        if (register_item(data, MSPS_PRESENCE, i) != PRESENT)
            continue;
        supply->was_present = true;
        register_text(data, MSPS_PART, i, supply->part, sizeof(supply->part));
        register_text(data, MSPS_SERIAL, i, supply->serial, sizeof(supply->serial));
    }
}

static void publish(const struct reader_site *site, const void *state, struct snapshot *out)
{
    const struct supplies *supplies = state;

    for (unsigned i = 0; i < SUPPLIES && site_shows(site, supplies->read_ms); i++) {
        /* A slot that was empty from the start ends no alert that fired before the start. */
        struct row row = site_add_row(site, &supply_tables, KEY(text_of_number(i + 1).text), out);

        if (!supplies->items[i].was_present)
            continue;
        row_set(row, SUPPLY_UP, supplies->items[i].is_up);
        if (supplies->items[i].watts)
            row_set(row, SUPPLY_WATTS, supplies->items[i].watts);
    }
}

static void describe(const struct reader_site *site, const void *state, json_t *out)
{
    const struct supplies *supplies = state;

    for (unsigned i = 0; i < SUPPLIES && site_shows(site, supplies->read_ms); i++) {
        const struct supply *supply = &supplies->items[i];

        if (!supply->was_present)
            continue;

        json_t *item = json_add_item(out, "power_supplies");
        json_set_count(item, "supply", i + 1);
        json_object_set_new(item, "up", json_boolean(supply->is_up));
        if (supply->watts)
            json_set_count(item, "watts", supply->watts);
        json_set_text(item, "part", supply->part);
        json_set_text(item, "serial", supply->serial);
    }
}

const struct reader supply_reader = {
    .scope = READS_NODES,
    .state_size = sizeof(struct supplies),
    .wants = site_is_switch_with_registers,
    .steps = (const struct reader_step[]){{QUERY_MSPS, register_ask, .take = take}, {0}},
    .publish = publish,
    .describe = describe,
};
