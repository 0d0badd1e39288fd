/* A switch's fans: MFCR lists the tachometers, FORE judges them, MFSM and MFSL give speeds. */
#include "collectors/phy/readers.h"

enum { TACHOMETERS = 16 };

struct fan {
    uint64_t read_ms;
    uint64_t limit_read_ms;
    uint16_t rpm;
    uint16_t least_rpm;
    uint8_t number;
};

struct fans {
    uint64_t listed_ms;
    bool has_verdicts;
    uint16_t too_slow; /* a bit for each number */
    unsigned count;
    struct fan items[TACHOMETERS];
};

/* The list is kept until the switch restarts, so that a fan that is pulled shows as standing. */
static bool ask_list(struct site_visit *visit, struct reader_request *request)
{
    const struct fans *fans = visit->state;

    return !site_still_has(visit->site, fans->listed_ms) && register_ask(visit, request);
}

static void take_list(struct site_visit *visit, const uint8_t *data)
{
    struct fans *fans = visit->state;

    fans->listed_ms = visit->now_ms;
    fans->count = 0;
    fans->has_verdicts = false;
    for (unsigned number = 0; number < TACHOMETERS; number++) {
        if (!(register_get(data, MFCR_TACHOMETERS) & BIT(number)))
            continue;

        struct fan *fan = &fans->items[fans->count++];
        *fan = (struct fan){.read_ms = fan->number == number ? fan->read_ms : 0,
                            .number = (uint8_t)number};
    }
}

/* No fan is too slow and too fast at once. */
static void take_verdicts(struct site_visit *visit, const uint8_t *data)
{
    struct fans *fans = visit->state;

    fans->too_slow = (uint16_t)register_get(data, FORE_TOO_SLOW);
    fans->has_verdicts = !(fans->too_slow & register_get(data, FORE_TOO_FAST));
}

static bool ask_speed(struct site_visit *visit, struct reader_request *request)
{
    const struct fans *fans = visit->state;

    return visit->turn < fans->count &&
           register_ask_at(visit, fans->items[visit->turn].number, request);
}

static void take_speed(struct site_visit *visit, const uint8_t *data)
{
    struct fan *fan = &((struct fans *)visit->state)->items[visit->turn];

    fan->read_ms = visit->now_ms;
    fan->rpm = (uint16_t)register_get(data, FAN_RPM);
}

static bool ask_limit(struct site_visit *visit, struct reader_request *request)
{
    const struct fans *fans = visit->state;

    while (visit->turn < fans->count && fans->items[visit->turn].limit_read_ms)
        visit->turn++;
    return ask_speed(visit, request);
}

static void take_limit(struct site_visit *visit, const uint8_t *data)
{
    struct fan *fan = &((struct fans *)visit->state)->items[visit->turn];

    fan->limit_read_ms = visit->now_ms;
    fan->least_rpm = (uint16_t)register_get(data, FAN_RPM);
}

/* A switch that runs with every fan at 0 is cooled by liquid, or its manager keeps the speeds. */
static bool is_shown(const struct reader_site *site, const struct fans *fans, const struct fan *fan)
{
    for (unsigned i = 0; i < fans->count; i++)
        if (fans->items[i].rpm)
            return site_shows(site, fan->read_ms);
    return false;
}

static bool is_up(const struct fans *fans, const struct fan *fan)
{
    return fan->rpm &&
           (fans->has_verdicts ? !(fans->too_slow & BIT(fan->number)) : fan->rpm >= fan->least_rpm);
}

static void publish(const struct reader_site *site, const void *state, struct snapshot *out)
{
    const struct fans *fans = state;

    for (const struct fan *fan = fans->items; fan < fans->items + fans->count; fan++) {
        if (!fan->read_ms)
            continue;

        /* A row without values keeps the other fans from passing for the whole switch. */
        struct row row =
            site_add_row(site, &fan_tables, KEY(text_of_number(fan->number).text), out);
        if (!is_shown(site, fans, fan))
            continue;
        row_set(row, FAN_UP, is_up(fans, fan));
        row_set(row, FAN_SPEED, fan->rpm);
        if (fan->least_rpm)
            row_set(row, FAN_SPEED_MIN, fan->least_rpm);
    }
}

static void describe(const struct reader_site *site, const void *state, json_t *out)
{
    const struct fans *fans = state;

    for (const struct fan *fan = fans->items; fan < fans->items + fans->count; fan++) {
        if (!is_shown(site, fans, fan))
            continue;

        json_t *item = json_add_item(out, "fans");
        json_set_count(item, "fan", fan->number);
        json_object_set_new(item, "up", json_boolean(is_up(fans, fan)));
        json_set_count(item, "speed_rpm", fan->rpm);
        if (fan->least_rpm)
            json_set_count(item, "speed_min_rpm", fan->least_rpm);
    }
}

const struct reader fan_reader = {
    .scope = READS_NODES,
    .state_size = sizeof(struct fans),
    .wants = site_is_switch_with_registers,
    .steps =
        (const struct reader_step[]){
            {QUERY_MFCR, ask_list, .take = take_list},
            {QUERY_FORE, register_ask, .take = take_verdicts},
            {QUERY_MFSM, ask_speed, take_speed, .repeats = true},
            {QUERY_MFSL, ask_limit, take_limit, .repeats = true},
            {0},
        },
    .publish = publish,
    .describe = describe,
};
