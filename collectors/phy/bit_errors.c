/* Bit errors before and after FEC, and retransmissions: two groups of PPCNT. The ratio comes from
 * differences, as the firmware's own is an average since the counters were last cleared. */
#include "collectors/phy/readers.h"

#include <math.h>

enum { COUNTED_LANES = 8 };

struct bit_errors {
    uint64_t read_ms;
    uint64_t resent_read_ms;
    uint64_t age_ms; /* of the firmware's counters */
    uint64_t counts[PHY_RAW_RATIO];
    float ratios[WINDOWS_JUDGED]; /* the newest first */
    uint8_t ratio_count;
    bool has_new_ratio;
};

/* These chips have no retransmission, and keep what FEC left in the place of the symbol errors. */
static bool is_of_edr_generation(const struct reader_site *site)
{
    static const uint16_t devices[] = {0x1013, 0x1017, 0x1019, 0xcb20, 0xcf08};

    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (node_device_id(site->node) == devices[i])
            return true;
    return false;
}

static void note_window(struct bit_errors *errors, uint64_t bits, uint64_t raw_errors)
{
    memmove(errors->ratios + 1, errors->ratios, sizeof(errors->ratios) - sizeof(*errors->ratios));
    errors->ratios[0] = (float)((double)raw_errors / (double)bits);
    errors->ratio_count = (uint8_t)MIN(errors->ratio_count + 1, WINDOWS_JUDGED);
    errors->has_new_ratio = true;
}

static void take_errors(struct site_visit *visit, const uint8_t *data)
{
    struct bit_errors *errors = visit->state;
    uint64_t *counts = errors->counts;
    uint64_t age_ms = register_get(data, PPCNT_AGE);
    uint64_t bits = register_get(data, PPCNT_BITS);
    uint64_t raw_errors = 0;

    for (unsigned lane = 0; lane < COUNTED_LANES; lane++)
        raw_errors += register_item(data, PPCNT_RAW_ERRORS, lane);
    /* No window spans a retraining, which counts errors by the million, or a clear. No link stays
     * up with an error in every hundred bits, so such a window has a wrong reading at one end. */
    if (!site_still_has(visit->site, errors->read_ms) || age_ms < errors->age_ms ||
        bits < counts[PHY_BITS] || raw_errors < counts[PHY_RAW_ERRORS] ||
        raw_errors - counts[PHY_RAW_ERRORS] > (bits - counts[PHY_BITS]) / 100)
        errors->ratio_count = 0;
    else if (bits > counts[PHY_BITS])
        note_window(errors, bits - counts[PHY_BITS], raw_errors - counts[PHY_RAW_ERRORS]);
    errors->read_ms = visit->now_ms;
    errors->age_ms = age_ms;
    counts[PHY_BITS] = bits;
    counts[PHY_RAW_ERRORS] = raw_errors;
    counts[PHY_SYMBOL_ERRORS] = register_get(data, PPCNT_SYMBOL_ERRORS);
    counts[PHY_EFFECTIVE_ERRORS] = is_of_edr_generation(visit->site)
                                       ? counts[PHY_SYMBOL_ERRORS]
                                       : register_get(data, PPCNT_EFFECTIVE_ERRORS);
}

static bool ask_resent(struct site_visit *visit, struct reader_request *request)
{
    return link_retransmits(visit->site) && port_register_ask(visit, request);
}

static void take_resent(struct site_visit *visit, const uint8_t *data)
{
    struct bit_errors *errors = visit->state;

    errors->resent_read_ms = visit->now_ms;
    errors->counts[PHY_RETRANSMISSIONS] = register_get(data, PPCNT_RESENT);
}

bool worst_raw_ratio(const struct reader_site *site, double *ratio)
{
    const struct bit_errors *errors = site_state(site, &bit_error_reader);

    if (!errors || !site_still_has(site, errors->read_ms))
        return false;
    *ratio = 0;
    for (size_t i = 0; i < errors->ratio_count; i++)
        *ratio = fmax(*ratio, errors->ratios[i]);
    return errors->ratio_count > 0;
}

bool take_new_raw_ratio(const struct reader_site *site, double *ratio)
{
    struct bit_errors *errors = site_state(site, &bit_error_reader);

    if (!worst_raw_ratio(site, ratio) || !errors->has_new_ratio)
        return false;
    errors->has_new_ratio = false;
    *ratio = errors->ratios[0];
    return true;
}

static bool shows_count(const struct reader_site *site, const struct bit_errors *errors,
                        unsigned column)
{
    return column != PHY_RETRANSMISSIONS || site_shows(site, errors->resent_read_ms);
}

static void publish(const struct reader_site *site, const void *state, struct snapshot *out)
{
    const struct bit_errors *errors = state;
    unsigned bin;

    if (!site_shows(site, errors->read_ms))
        return;

    struct row row = site_add_row(site, &bit_error_tables, NULL, out);
    for (unsigned column = 0; column < PHY_RAW_RATIO; column++)
        if (shows_count(site, errors, column))
            row_set(row, column, errors->counts[column]);
    if (errors->ratio_count)
        row_set_real(row, PHY_RAW_RATIO, errors->ratios[0]);
    if (last_worst_bin(site, &bin))
        row_set(row, PHY_WORST_BIN, bin);
}

static void describe(const struct reader_site *site, const void *state, json_t *end)
{
    const struct bit_errors *errors = state;
    const struct column *columns = bit_error_tables.of_fabric->columns;

    if (!site_shows(site, errors->read_ms))
        return;

    json_t *out = json_member(end, "errors");
    json_set_real(out, "age_seconds", reading_age(errors->read_ms));
    for (unsigned column = 0; column < PHY_RAW_RATIO; column++)
        if (shows_count(site, errors, column))
            json_set_count(out, columns[column].name, errors->counts[column]);
    if (errors->ratio_count)
        json_set_real(out, columns[PHY_RAW_RATIO].name, errors->ratios[0]);
}

const struct reader bit_error_reader = {
    .scope = READS_PORTS,
    .state_size = sizeof(struct bit_errors),
    .wants = site_has_link_and_registers,
    .steps =
        (const struct reader_step[]){
            {QUERY_PPCNT_ERRORS, port_register_ask, .take = take_errors},
            {QUERY_PPCNT_PLR, ask_resent, .take = take_resent},
            {0},
        },
    .publish = publish,
    .describe = describe,
};
