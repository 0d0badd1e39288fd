/* A link end's counters and error windows, as its checkpoint holds them. */
#include "alerts/journal/look.h"

#include "collectors/base/json.h"
#include "collectors/schema/port.h"

/* Their order is part of the file's format. */
static const uint8_t columns[] = {PORT_LINK_DOWNED,
                                  PORT_SYMBOL_ERRORS,
                                  PORT_RECEIVE_ERRORS,
                                  PORT_FEC_UNCORRECTABLE_BLOCKS,
                                  PORT_LINK_ERROR_RECOVERIES,
                                  PORT_LOCAL_LINK_INTEGRITY_ERRORS,
                                  PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS,
                                  PORT_TRANSMIT_DISCARDS};

static uint32_t hash_of(const struct counter_reading *reading)
{
    uint64_t hash = 1;

    for (size_t i = 0; reading && i < COUNT_OF(columns); i++)
        hash = (hash + counter_value(reading, columns[i])) * UINT64_C(0x9e3779b97f4a7c15);
    return reading ? (uint32_t)(hash >> 32) | 1 : 0;
}

uint32_t tallies_hash(const struct place *end)
{
    return hash_of(history_reading(end));
}

struct window_list {
    json_t *list;
    uint64_t wall_ms;
};

static void list_movement(void *context, enum tally tally, uint64_t age_ms, uint64_t count)
{
    struct window_list *windows = context;

    json_array_append_new(windows->list,
                          json_pack("[sII]", all_tallies[tally].name,
                                    (json_int_t)(windows->wall_ms - age_ms), (json_int_t)count));
}

static json_t *tallies_of(const struct look *look, const struct place *end)
{
    const struct counter_reading *reading = history_reading(end);
    struct window_list windows = {json_array(), look->wall_ms};
    json_t *counters = json_array();

    for (size_t i = 0; reading && i < COUNT_OF(columns); i++)
        json_array_append_new(counters,
                              counter_masks(reading)->known & BIT(columns[i])
                                  ? json_integer((json_int_t)counter_value(reading, columns[i]))
                                  : json_null());
    history_visit(end, list_movement, &windows);
    return json_pack("[oo]", counters, windows.list);
}

void look_save_link(struct look *look, const struct place *end, struct known *known)
{
    json_t *tallies = tallies_of(look, end);
    json_t *stored = json_parse_stored(known->tallies);

    /* Until they have been compared, the counters of an earlier run stay, with a mark. */
    if (json_array_set(tallies, 0, json_array_get(stored, 0)) == 0)
        json_array_append_new(tallies, json_true());
    json_decref(stored);
    known_save(known, tallies, look->batch);
}

bool tallies_are_undated(json_t *tallies)
{
    return json_is_true(json_array_get(tallies, 2));
}

void tallies_restore_windows(const struct look *look, const struct place *end, json_t *tallies)
{
    json_t *windows = json_array_get(tallies, 1);
    json_t *movement;
    size_t i;

    json_array_foreach(windows, i, movement) {
        const char *name;
        json_int_t wall_ms;
        json_int_t count;

        if (json_unpack(movement, "[sII]", &name, &wall_ms, &count) != 0 ||
            (uint64_t)wall_ms > look->wall_ms)
            continue;
        for (enum tally tally = 0; tally < LINK_TALLIES; tally++)
            if (strcmp(name, all_tallies[tally].name) == 0)
                history_restore(end, tally, look->wall_ms - (uint64_t)wall_ms, false,
                                (uint64_t)count);
    }
}

/* The stored counters are taken for an earlier reading, and compared as any two readings are. */
bool tallies_compare(const struct place *end, json_t *tallies, uint64_t rises[LINK_TALLIES])
{
    json_t *counters = json_array_get(tallies, 0);
    uint64_t values[MAX_COLUMNS];
    struct counter_sample sample = {.values = values};

    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const struct column *column = &port_schema.columns[columns[i]];

        if (!json_is_integer(json_array_get(counters, i)))
            continue;
        values[columns[i]] = (uint64_t)json_integer_value(json_array_get(counters, i));
        sample.present |= BIT(columns[i]);
        sample.full |= values[columns[i]] == column->ceiling ? BIT(columns[i]) : 0;
    }

    const struct counter_reading *before = counter_reading_next(NULL, &sample);
    const struct counter_reading *now = counter_reading_of_row(before, end->table, end->row, 0);
    for (enum tally tally = 0; tally < LINK_TALLIES; tally++)
        rises[tally] = history_largest_rise(before, now, all_tallies[tally].columns);

    bool is_same = hash_of(before) == tallies_hash(end) && sample.present;
    counter_reading_release(before);
    counter_reading_release(now);
    return is_same;
}
