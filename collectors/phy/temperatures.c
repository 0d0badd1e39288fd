/* The temperature of a node's chip, and of places on a switch's board: MTCAP and MTMP. */
#include "collectors/phy/readers.h"

#include <math.h>
#include <stdio.h>

enum { BOARD_SENSORS_END = 63, MOST_SENSORS = 8, COLDEST = -55, HOTTEST = 200 };

struct sensor {
    uint64_t read_ms;
    float celsius;
    float limit;
    uint8_t index; /* 0 is the chip */
};

struct sensors {
    uint64_t listed_ms;
    unsigned board_count;
    struct sensor items[MOST_SENSORS]; /* the chip, and then those of the board */
};

static bool ask_list(struct site_visit *visit, struct reader_request *request)
{
    const struct sensors *sensors = visit->state;

    return site_is_on_switch(visit->site) && !site_still_has(visit->site, sensors->listed_ms) &&
           register_ask(visit, request);
}

static void take_list(struct site_visit *visit, const uint8_t *data)
{
    struct sensors *sensors = visit->state;

    sensors->listed_ms = visit->now_ms;
    sensors->board_count = 0;
    for (uint8_t i = 1; i < BOARD_SENSORS_END && sensors->board_count + 1 < MOST_SENSORS; i++)
        if (register_get(data, MTCAP_SENSORS) & BIT(i) &&
            sensors->items[++sensors->board_count].index != i)
            sensors->items[sensors->board_count] = (struct sensor){.index = i};
}

static bool ask_sensor(struct site_visit *visit, struct reader_request *request)
{
    const struct sensors *sensors = visit->state;

    return visit->turn <= sensors->board_count &&
           register_ask_at(visit, sensors->items[visit->turn].index, request);
}

/* A sensor that is not there reads 0. */
static float celsius_in(const uint8_t *data, enum register_field field)
{
    float celsius = (float)(int16_t)register_get(data, field) / 8;

    return celsius != 0 && celsius >= COLDEST && celsius <= HOTTEST ? celsius : NAN;
}

static void take_sensor(struct site_visit *visit, const uint8_t *data)
{
    struct sensor *sensor = &((struct sensors *)visit->state)->items[visit->turn];

    if (isnan(celsius_in(data, MTMP_TEMPERATURE)))
        return;
    sensor->read_ms = visit->now_ms;
    sensor->celsius = celsius_in(data, MTMP_TEMPERATURE);
    sensor->limit = celsius_in(data, MTMP_LIMIT);
}

static struct short_text name_of(const struct sensor *sensor)
{
    struct short_text name = {CHIP_SENSOR};

    if (sensor->index)
        snprintf(name.text, sizeof(name.text), "board%u", sensor->index);
    return name;
}

/* On the host, the hwmon collector exports the temperatures. */
static void publish(const struct reader_site *site, const void *state, struct snapshot *out)
{
    const struct sensors *sensors = state;

    for (unsigned i = 0; !site->node->is_of_host && i <= sensors->board_count; i++) {
        const struct sensor *sensor = &sensors->items[i];

        if (!sensor->read_ms)
            continue;

        /* A row without values keeps the other sensors from passing for the whole switch. */
        struct row row = site_add_row(site, &sensor_tables, KEY(name_of(sensor).text), out);
        if (!site_shows(site, sensor->read_ms))
            continue;
        row_set_real(row, SENSOR_TEMPERATURE, sensor->celsius);
        row_set_real(row, SENSOR_LIMIT, sensor->limit);
    }
}

static void describe(const struct reader_site *site, const void *state, json_t *out)
{
    const struct sensors *sensors = state;

    for (unsigned i = 0; i <= sensors->board_count; i++) {
        const struct sensor *sensor = &sensors->items[i];

        if (!site_shows(site, sensor->read_ms))
            continue;

        json_t *item = json_add_item(out, "temperatures");
        json_set_text(item, "sensor", name_of(sensor).text);
        json_set_real(item, "celsius", sensor->celsius);
        json_set_real(item, "max_celsius", sensor->limit);
    }
}

static bool wants(const struct reader_site *site)
{
    return site->is_wanted && site_has_registers(site);
}

const struct reader temperature_reader = {
    .scope = READS_NODES,
    .state_size = sizeof(struct sensors),
    .wants = wants,
    .steps =
        (const struct reader_step[]){
            {QUERY_MTCAP, ask_list, .take = take_list},
            {QUERY_MTMP, ask_sensor, take_sensor, .repeats = true},
            {0},
        },
    .publish = publish,
    .describe = describe,
};
