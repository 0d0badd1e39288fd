#include "exporter/api/rates.h"

#include "collectors/base/mem.h"
#include "collectors/schema/port.h"

#include <pthread.h>

/* The counters of one rate all have the same scale. */
static const struct {
    const char *name;
    uint64_t counters;
} kinds[RATE_COUNT] = {
    [RATE_TRANSMIT_BYTES] = {"transmit_bytes", BIT(PORT_TRANSMIT_BYTES)},
    [RATE_RECEIVE_BYTES] = {"receive_bytes", BIT(PORT_RECEIVE_BYTES)},
    [RATE_ERRORS] = {"errors", BIT(PORT_SYMBOL_ERRORS) | BIT(PORT_RECEIVE_ERRORS) |
                                   BIT(PORT_LINK_ERROR_RECOVERIES) |
                                   BIT(PORT_LOCAL_LINK_INTEGRITY_ERRORS) |
                                   BIT(PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS) |
                                   BIT(PORT_FEC_UNCORRECTABLE_BLOCKS)},
    [RATE_DISCARDS] = {"transmit_discards", BIT(PORT_TRANSMIT_DISCARDS)},
    [RATE_WAIT_TICKS] = {"transmit_wait_ticks", BIT(PORT_TRANSMIT_WAIT)},
};

const char *rate_name(enum rate_column column)
{
    return kinds[column].name;
}

bool rate_of(const struct counter_reading *reading, enum rate_column column, uint64_t *thousandths)
{
    uint32_t scale = port_schema.columns[__builtin_ctzll(kinds[column].counters)].scale;
    double per_second = 0;
    bool is_known = counter_rate(reading, kinds[column].counters, &per_second);

    *thousandths = (uint64_t)MIN(per_second * MAX(scale, 1) * 1000, 9e18);
    return is_known;
}

bool rate_total(const struct table *ports, size_t row, enum rate_column column, uint64_t *total)
{
    uint64_t columns = kinds[column].counters & table_present(ports, row);

    *total = 0;
    for (uint64_t left = columns; left; left &= left - 1)
        *total +=
            MIN(table_value(ports, row, (unsigned)__builtin_ctzll(left)), UINT64_MAX - *total);
    return columns != 0;
}

struct host_rates {
    pthread_mutex_t lock;
    struct counter_table last;
    uint64_t reading;
};

struct host_rates *host_rates_new(void)
{
    struct host_rates *rates = mem_alloc(1, sizeof(*rates));

    pthread_mutex_init(&rates->lock, NULL);
    return rates;
}

void host_rates_free(struct host_rates *rates)
{
    counter_table_fini(&rates->last);
    pthread_mutex_destroy(&rates->lock);
    free(rates);
}

void host_rates_update(struct host_rates *rates, const struct table *ports, uint64_t reading,
                       uint64_t read_ms)
{
    pthread_mutex_lock(&rates->lock);
    if (reading > rates->reading || !ports || !rates->last.table) {
        struct counter_table next = counter_table_next(&rates->last, ports, read_ms);

        counter_table_fini(&rates->last);
        rates->last = next;
        rates->reading = reading;
    }
    pthread_mutex_unlock(&rates->lock);
}

struct counter_table host_rates_counters(struct host_rates *rates)
{
    pthread_mutex_lock(&rates->lock);
    struct counter_table copy = counter_table_copy(&rates->last);
    pthread_mutex_unlock(&rates->lock);
    return copy;
}
