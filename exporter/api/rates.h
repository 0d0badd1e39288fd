/* How fast each port's counters rose between its last two readings, so that whoever asks need not
 * wait for two. Any thread may call anything. */
#pragma once

#include "collectors/registry/table.h"

enum rate_column {
    RATE_TRANSMIT_BYTES,
    RATE_RECEIVE_BYTES,
    RATE_ERRORS,
    RATE_DISCARDS,
    RATE_WAIT_TICKS,
    RATE_COUNT
};

/* A table of ports, and one of rates in thousandths a second with a row for each of its rows. A
 * rate is absent unless both readings have its counters, and none has fallen. Both may be NULL. */
struct port_rates {
    const struct table *ports;
    const struct table *rates;
};

struct rates *rates_new(void);
void rates_free(struct rates *rates);

/* Keeps a reference to `ports`. A `reading` whose number is not higher than the last is ignored. */
void rates_update(struct rates *rates, const struct table *ports, uint64_t reading,
                  uint64_t now_ms);

struct port_rates rates_acquire(struct rates *rates);
void port_rates_release(struct port_rates rates);

/* The sum of the counters behind a rate. False if the port has none of them. */
bool rate_total(const struct table *ports, size_t row, enum rate_column column, uint64_t *total);
