/* The FEC histogram, which counts codewords by how many symbols FEC had to correct in each. PPHCR
 * describes the bins, and a group of PPCNT has their counts. */
#include "collectors/base/mem.h"
#include "collectors/phy/readers.h"

enum { MOST_BINS = 21 };

struct histogram {
    uint64_t bins_read_ms;
    uint64_t read_ms;
    uint64_t *counts; /* only up to the highest bin that is not 0 */
    uint8_t kept_count;
    uint8_t fewest[MOST_BINS];
    uint8_t correctable;
    uint8_t bin_count;
    uint8_t worst[WINDOWS_JUDGED]; /* the highest bin that rose, the newest first */
    uint8_t worst_count;
};

static uint64_t count_of(const struct histogram *histogram, size_t bin)
{
    return bin < histogram->kept_count ? histogram->counts[bin] : 0;
}

static void fini(void *state)
{
    free(((struct histogram *)state)->counts);
}

static bool ask_bins(struct site_visit *visit, struct reader_request *request)
{
    const struct histogram *histogram = visit->state;

    return !site_still_has(visit->site, histogram->bins_read_ms) &&
           port_register_ask(visit, request);
}

static void take_bins(struct site_visit *visit, const uint8_t *data)
{
    struct histogram *histogram = visit->state;
    uint64_t count = register_get(data, PPHCR_BIN_COUNT);

    fini(histogram);
    *histogram = (struct histogram){.bins_read_ms = visit->now_ms};
    if (count < 2 || count > MOST_BINS)
        return;
    histogram->bin_count = (uint8_t)count;
    for (unsigned bin = 0; bin < count; bin++)
        histogram->fewest[bin] = (uint8_t)register_item(data, PPHCR_BIN_FEWEST, bin);
    histogram->correctable = (uint8_t)register_item(data, PPHCR_BIN_MOST, (unsigned)count - 1);
}

static bool ask_counts(struct site_visit *visit, struct reader_request *request)
{
    const struct histogram *histogram = visit->state;

    return site_still_has(visit->site, histogram->bins_read_ms) && histogram->bin_count &&
           port_register_ask(visit, request);
}

static void take_counts(struct site_visit *visit, const uint8_t *data)
{
    struct histogram *histogram = visit->state;
    bool spans_window = histogram->read_ms != 0;
    uint8_t kept_count = 1;
    int worst = -1;

    for (uint8_t bin = 0; bin < histogram->bin_count; bin++) {
        uint64_t count = register_item(data, PPCNT_BIN, bin);

        spans_window &= count >= count_of(histogram, bin);
        if (count > count_of(histogram, bin))
            worst = bin;
        if (count)
            kept_count = bin + 1;
    }
    histogram->kept_count = kept_count;
    histogram->counts = mem_resize(histogram->counts, kept_count, sizeof(uint64_t));
    for (uint8_t bin = 0; bin < kept_count; bin++)
        histogram->counts[bin] = register_item(data, PPCNT_BIN, bin);
    histogram->read_ms = visit->now_ms;
    if (!spans_window || worst < 0)
        return;
    memmove(histogram->worst + 1, histogram->worst, sizeof(histogram->worst) - 1);
    histogram->worst[0] = (uint8_t)worst;
    histogram->worst_count = (uint8_t)MIN(histogram->worst_count + 1, WINDOWS_JUDGED);
}

bool last_worst_bin(const struct reader_site *site, unsigned *bin)
{
    const struct histogram *histogram = site_state(site, &histogram_reader);

    if (!histogram || !site_shows(site, histogram->read_ms))
        return false;
    *bin = histogram->worst[0];
    return histogram->worst_count > 0;
}

bool histogram_is_awaited(const struct reader_site *site)
{
    const struct histogram *histogram = site_state(site, &histogram_reader);

    if (!histogram || site_refuses(site, QUERY_PPHCR) || site_refuses(site, QUERY_PPCNT_HISTOGRAM))
        return false;
    return !site_still_has(site, histogram->bins_read_ms) ||
           (histogram->bin_count && !histogram->worst_count);
}

bool worst_codeword(const struct reader_site *site, unsigned *errors, unsigned *correctable)
{
    const struct histogram *histogram = site_state(site, &histogram_reader);

    if (!histogram || !site_still_has(site, histogram->read_ms))
        return false;
    *errors = 0;
    *correctable = histogram->correctable;
    for (size_t i = 0; i < histogram->worst_count; i++)
        *errors = MAX(*errors, histogram->fewest[histogram->worst[i]]);
    return histogram->worst_count > 0 && *correctable > 0;
}

static void describe(const struct reader_site *site, const void *state, json_t *end)
{
    const struct histogram *histogram = state;

    if (!site_shows(site, histogram->read_ms))
        return;

    json_t *out = json_member(end, "histogram");
    json_set_count(out, "correctable_errors", histogram->correctable);
    if (histogram->worst_count)
        json_set_count(out, "worst_bin", histogram->worst[0]);
    for (size_t bin = 0; bin < histogram->bin_count; bin++) {
        json_t *item = json_add_item(out, "bins");

        json_set_count(item, "errors", histogram->fewest[bin]);
        json_set_count(item, "codewords", count_of(histogram, bin));
    }
}

/* The worst bin is published in the row of the bit errors, so that their table needs no sorting. */
const struct reader histogram_reader = {
    .scope = READS_PORTS,
    .state_size = sizeof(struct histogram),
    .wants = site_has_link_and_registers,
    .steps =
        (const struct reader_step[]){
            {QUERY_PPHCR, ask_bins, .take = take_bins},
            {QUERY_PPCNT_HISTOGRAM, ask_counts, .take = take_counts},
            {0},
        },
    .describe = describe,
    .fini = fini,
};
