/* One reading of a port's counters, and how far each has risen since the reading before.
 *
 * This is the only place that compares counters. Its rules are:
 *
 *   - A counter that has fallen was cleared by somebody else, and its rise is not known.
 *   - A counter that has left its ceiling upwards is a wider register, and has no rise either.
 *   - After ibwatch's own clear, the whole new value is the rise.
 *   - A counter that could not be read keeps its last value for the next comparison.
 *
 * A reading never changes, and any thread that holds a reference may read it. Values are counts of
 * the register, without the column's scale. Each set of columns is a mask with a bit for each. */
#pragma once

#include "collectors/registry/table.h"

struct counter_sample {
    uint64_t at_ms; /* monotonic */
    uint64_t present;
    uint64_t wide;
    uint64_t full;          /* at their ceilings */
    const uint64_t *values; /* by column */
};

struct counter_reading;

/* `last` may be NULL. The caller releases the result. */
const struct counter_reading *counter_reading_next(const struct counter_reading *last,
                                                   const struct counter_sample *sample);

/* The same for the counters in a row of a table. */
const struct counter_reading *counter_reading_of_row(const struct counter_reading *last,
                                                     const struct table *table, size_t row,
                                                     uint64_t at_ms);

/* What the next reading is compared with, once ibwatch has asked for `columns` to be cleared.
 * Without a reply it is not known whether they were, and only a fall will tell. */
const struct counter_reading *counter_reading_after_clear(const struct counter_reading *last,
                                                          uint64_t columns, bool was_confirmed);

/* Both take NULL. */
const struct counter_reading *counter_reading_acquire(const struct counter_reading *reading);
void counter_reading_release(const struct counter_reading *reading);

struct counter_masks {
    uint64_t present; /* were read this time */
    uint64_t known;   /* were read this time or earlier */
    uint64_t wide;
    uint64_t fallen;  /* this time, and not through ibwatch */
    uint64_t cleared; /* by ibwatch, at any time */
};

/* All empty for NULL. */
const struct counter_masks *counter_masks(const struct counter_reading *reading);

uint64_t counter_read_ms(const struct counter_reading *reading);

/* Since the reading before; 0 for NULL. */
uint64_t counter_elapsed_ms(const struct counter_reading *reading);

/* The last value that was read. */
uint64_t counter_value(const struct counter_reading *reading, unsigned column);

/* The first value that was read, and every rise since. */
uint64_t counter_accumulated(const struct counter_reading *reading, unsigned column);

/* Over any number of readings of one port. 0 if either reading, which may be NULL, lacks it. */
uint64_t counter_rise_between(const struct counter_reading *earlier,
                              const struct counter_reading *later, unsigned column);

/* Counts a second since the reading before, summed over those of the `columns` that both readings
 * have. False if there is no such column, or if one of them has fallen. */
bool counter_rate(const struct counter_reading *reading, uint64_t columns, double *per_second);
