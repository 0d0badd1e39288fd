#include "exporter/api/rates.h"

#include "collectors/base/mem.h"
#include "collectors/schema/port.h"
#include "collectors/schema/schema.h"

#include <pthread.h>

static const struct column rate_columns[RATE_COUNT] = {
    [RATE_TRANSMIT_BYTES] = {"transmit_bytes", .decimals = 3},
    [RATE_RECEIVE_BYTES] = {"receive_bytes", .decimals = 3},
    [RATE_ERRORS] = {"errors", .decimals = 3},
    [RATE_DISCARDS] = {"transmit_discards", .decimals = 3},
    [RATE_WAIT_TICKS] = {"transmit_wait_ticks", .decimals = 3},
};

static const uint64_t counters_of[RATE_COUNT] = {
    [RATE_TRANSMIT_BYTES] = BIT(PORT_TRANSMIT_BYTES),
    [RATE_RECEIVE_BYTES] = BIT(PORT_RECEIVE_BYTES),
    [RATE_ERRORS] = BIT(PORT_SYMBOL_ERRORS) | BIT(PORT_RECEIVE_ERRORS) |
                    BIT(PORT_LINK_ERROR_RECOVERIES) | BIT(PORT_LOCAL_LINK_INTEGRITY_ERRORS) |
                    BIT(PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS) | BIT(PORT_FEC_UNCORRECTABLE_BLOCKS),
    [RATE_DISCARDS] = BIT(PORT_TRANSMIT_DISCARDS),
    [RATE_WAIT_TICKS] = BIT(PORT_TRANSMIT_WAIT),
};

static const struct table_schema rate_schema = {COLUMNS(rate_columns)};

struct rates {
    pthread_mutex_t lock;
    struct port_rates last;
    uint64_t reading;
    uint64_t read_ms;
};

struct rates *rates_new(void)
{
    struct rates *rates = mem_alloc(1, sizeof(*rates));

    pthread_mutex_init(&rates->lock, NULL);
    return rates;
}

void rates_free(struct rates *rates)
{
    port_rates_release(rates->last);
    pthread_mutex_destroy(&rates->lock);
    free(rates);
}

static uint64_t sum_of(const struct table *ports, size_t row, uint64_t columns)
{
    uint64_t sum = 0;

    for (; columns; columns &= columns - 1)
        if (__builtin_add_overflow(sum, table_value(ports, row, (unsigned)__builtin_ctzll(columns)),
                                   &sum))
            return UINT64_MAX;
    return sum;
}

bool rate_total(const struct table *ports, size_t row, enum rate_column column, uint64_t *total)
{
    uint64_t columns = counters_of[column] & table_present(ports, row);

    *total = sum_of(ports, row, columns);
    return columns != 0;
}

static bool any_fell(const struct table *before, size_t earlier, const struct table *now,
                     size_t row, uint64_t columns)
{
    for (; columns; columns &= columns - 1) {
        unsigned column = (unsigned)__builtin_ctzll(columns);

        if (table_value(now, row, column) < table_value(before, earlier, column))
            return true;
    }
    return false;
}

static void set_rates(struct row out, const struct table *before, size_t earlier,
                      const struct table *now, uint64_t elapsed_ms)
{
    uint64_t shared = table_present(before, earlier) & table_present(now, out.index);

    for (enum rate_column column = 0; column < RATE_COUNT; column++) {
        uint64_t columns = counters_of[column] & shared;
        uint64_t from = sum_of(before, earlier, columns);
        uint64_t to = sum_of(now, out.index, columns);
        double thousandths = (double)(to - from) * 1e6 / (double)elapsed_ms;

        if (columns && !any_fell(before, earlier, now, out.index, columns))
            row_set(out, column, (uint64_t)MIN(thousandths, 9e18));
    }
}

static const struct table *compare(const struct table *before, const struct table *now,
                                   uint64_t elapsed_ms)
{
    struct table *rates = table_new(&rate_schema);
    size_t earlier = 0;

    for (size_t row = 0; row < table_row_count(now); row++) {
        struct row out = table_add_row(rates, NULL);

        if (elapsed_ms && table_catch_up(before, &earlier, now, row))
            set_rates(out, before, earlier, now, elapsed_ms);
    }
    return rates; /* not sealed, which would fold rows without keys into one */
}

void rates_update(struct rates *rates, const struct table *ports, uint64_t reading, uint64_t now_ms)
{
    pthread_mutex_lock(&rates->lock);
    if (reading > rates->reading || !ports || !rates->last.ports) {
        struct port_rates next = {
            ports ? table_acquire(ports) : NULL,
            ports ? compare(rates->last.ports, ports, now_ms - MIN(now_ms, rates->read_ms)) : NULL};

        port_rates_release(rates->last);
        rates->last = next;
        rates->reading = reading;
        rates->read_ms = now_ms;
    }
    pthread_mutex_unlock(&rates->lock);
}

struct port_rates rates_acquire(struct rates *rates)
{
    pthread_mutex_lock(&rates->lock);
    struct port_rates last = rates->last;
    if (last.ports) {
        table_acquire(last.ports);
        table_acquire(last.rates);
    }
    pthread_mutex_unlock(&rates->lock);
    return last;
}

void port_rates_release(struct port_rates rates)
{
    table_release(rates.ports);
    table_release(rates.rates);
}
