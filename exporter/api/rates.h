/* How fast each port's counters rose between its last two readings, so that whoever asks need not
 * wait for two. */
#pragma once

#include "collectors/counters/table.h"

enum rate_column {
    RATE_TRANSMIT_BYTES,
    RATE_RECEIVE_BYTES,
    RATE_ERRORS,
    RATE_DISCARDS,
    RATE_WAIT_TICKS,
    RATE_COUNT
};

const char *rate_name(enum rate_column column);

/* In thousandths a second. False unless both readings have its counters, and none has fallen. */
bool rate_of(const struct counter_reading *reading, enum rate_column column, uint64_t *thousandths);

/* The sum of the counters behind a rate. False if the port has none of them. */
bool rate_total(const struct table *ports, size_t row, enum rate_column column, uint64_t *total);

/* Follows the host's ports from reading to reading. Any thread may call anything. */
struct host_rates *host_rates_new(void);
void host_rates_free(struct host_rates *rates);

/* `ports` may be NULL. A `reading` whose number is not higher than the last is ignored. */
void host_rates_update(struct host_rates *rates, const struct table *ports, uint64_t reading,
                       uint64_t read_ms);

/* The caller ends the result with counter_table_fini(). */
struct counter_table host_rates_counters(struct host_rates *rates);
