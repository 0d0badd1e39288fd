/* A table with a counter reading for each of its rows. Zeroed is empty. */
#pragma once

#include "collectors/counters/reading.h"

struct counter_table {
    const struct table *table;
    const struct counter_reading **readings; /* by row; each may be NULL */
};

/* Holds a reference to `table`, which may be NULL, and has no readings yet. */
struct counter_table counter_table_new(const struct table *table);

/* Reads the counters of `table`, and compares each row with the same thing's row in `last`. */
struct counter_table counter_table_next(const struct counter_table *last, const struct table *table,
                                        uint64_t at_ms);

struct counter_table counter_table_copy(const struct counter_table *counters);
void counter_table_fini(struct counter_table *counters);
