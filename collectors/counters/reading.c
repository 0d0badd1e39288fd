#include "collectors/counters/reading.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"

#include <stdatomic.h>

/* A correction is what has to be added to a value to undo its clears and jumps. */
enum plane { VALUES, RISES, CORRECTIONS, PLANES };

struct heading {
    struct counter_masks masks;
    uint64_t full;
    uint64_t compared;      /* have a rise since the reading just before */
    uint64_t maybe_cleared; /* by ibwatch, which got no reply */
    uint64_t at_ms;
    uint32_t elapsed_ms;
};

/* A fabric has a reading for each port, and most of its numbers are 0. Only the others are kept. */
struct counter_reading {
    atomic_uint references;
    struct heading heading;
    uint64_t not_zero[PLANES];
    uint64_t cells[];
};

/* A reading while it is worked on. Only the cells of known columns are set. */
struct draft {
    struct heading heading;
    uint64_t cells[PLANES][MAX_COLUMNS];
};

static unsigned lowest(uint64_t columns)
{
    return (unsigned)__builtin_ctzll(columns);
}

static uint64_t cell(const struct counter_reading *reading, enum plane plane, unsigned column)
{
    if (!reading || !(reading->not_zero[plane] & BIT(column)))
        return 0;

    int place = __builtin_popcountll(reading->not_zero[plane] & (BIT(column) - 1));
    for (enum plane earlier = 0; earlier < plane; earlier++)
        place += __builtin_popcountll(reading->not_zero[earlier]);
    return reading->cells[place];
}

static void unpack(const struct counter_reading *reading, uint64_t more_columns,
                   struct draft *draft)
{
    draft->heading = reading ? reading->heading : (struct heading){0};
    for (uint64_t left = draft->heading.masks.known | more_columns; left; left &= left - 1) {
        unsigned column = lowest(left);

        draft->cells[VALUES][column] = cell(reading, VALUES, column);
        draft->cells[RISES][column] = 0;
        draft->cells[CORRECTIONS][column] = cell(reading, CORRECTIONS, column);
    }
}

static const struct counter_reading *pack(const struct draft *draft)
{
    struct counter_reading head = {.references = 1, .heading = draft->heading};
    uint64_t cells[PLANES * MAX_COLUMNS];
    size_t count = 0;

    for (enum plane plane = 0; plane < PLANES; plane++) {
        for (uint64_t left = draft->heading.masks.known; left; left &= left - 1) {
            if (!draft->cells[plane][lowest(left)])
                continue;
            head.not_zero[plane] |= BIT(lowest(left));
            cells[count++] = draft->cells[plane][lowest(left)];
        }
    }

    struct counter_reading *reading = mem_resize(NULL, 1, sizeof(head) + count * sizeof(*cells));
    memcpy(reading, &head, sizeof(head));
    memcpy(reading->cells, cells, count * sizeof(*cells));
    return reading;
}

static void note_clear(struct draft *draft, unsigned column)
{
    draft->cells[CORRECTIONS][column] += draft->cells[VALUES][column];
    draft->cells[VALUES][column] = 0;
    draft->heading.full &= ~BIT(column);
    draft->heading.masks.cleared |= BIT(column);
}

/* Returns whether the rise is known. */
static bool compare(struct draft *draft, unsigned column, uint64_t value)
{
    if (value < draft->cells[VALUES][column] && (draft->heading.maybe_cleared & BIT(column)))
        note_clear(draft, column);

    uint64_t before = draft->cells[VALUES][column];
    bool has_jumped = value < before || (value > before && (draft->heading.full & BIT(column)));
    if (has_jumped)
        draft->cells[CORRECTIONS][column] += before - value;
    else
        draft->cells[RISES][column] = value - before;
    draft->heading.masks.fallen |= value < before ? BIT(column) : 0;
    return !has_jumped;
}

const struct counter_reading *counter_reading_next(const struct counter_reading *last,
                                                   const struct counter_sample *sample)
{
    struct draft draft;
    struct heading *heading = &draft.heading;
    struct counter_masks *masks = &heading->masks;

    unpack(last, sample->present, &draft);
    masks->fallen = heading->compared = 0;
    for (uint64_t left = sample->present; left; left &= left - 1) {
        unsigned column = lowest(left);

        if ((masks->known & BIT(column)) && compare(&draft, column, sample->values[column]))
            heading->compared |= masks->present & BIT(column);
        draft.cells[VALUES][column] = sample->values[column];
    }
    masks->present = sample->present;
    masks->known |= sample->present;
    masks->wide = (masks->wide & ~sample->present) | sample->wide;
    heading->full = (heading->full & ~sample->present) | sample->full;
    heading->maybe_cleared &= ~sample->present;
    heading->elapsed_ms =
        (uint32_t)MIN(sample->at_ms - MIN(heading->at_ms, sample->at_ms), UINT32_MAX);
    heading->at_ms = sample->at_ms;
    return pack(&draft);
}

const struct counter_reading *counter_reading_of_row(const struct counter_reading *last,
                                                     const struct table *table, size_t row,
                                                     uint64_t at_ms)
{
    const struct column *columns = table_schema(table)->columns;
    uint64_t values[MAX_COLUMNS];
    struct counter_sample sample = {at_ms, .full = table_saturated(table, row), .values = values};

    for (uint64_t left = table_present(table, row); left; left &= left - 1) {
        unsigned column = lowest(left);

        if (columns[column].kind != METRIC_COUNTER)
            continue;
        sample.present |= BIT(column);
        values[column] = table_value(table, row, column) / MAX(columns[column].scale, 1);
    }
    return counter_reading_next(last, &sample);
}

const struct counter_reading *counter_reading_after_clear(const struct counter_reading *last,
                                                          uint64_t columns, bool was_confirmed)
{
    struct draft draft;

    unpack(last, columns, &draft);
    for (uint64_t left = columns; was_confirmed && left; left &= left - 1)
        note_clear(&draft, lowest(left));
    draft.heading.maybe_cleared |= was_confirmed ? 0 : columns;
    draft.heading.compared = 0;
    return pack(&draft);
}

const struct counter_reading *counter_reading_acquire(const struct counter_reading *reading)
{
    if (reading)
        ((struct counter_reading *)reading)->references++;
    return reading;
}

void counter_reading_release(const struct counter_reading *reading)
{
    if (reading && --((struct counter_reading *)reading)->references == 0)
        free((void *)reading);
}

const struct counter_masks *counter_masks(const struct counter_reading *reading)
{
    static const struct counter_masks none;

    return reading ? &reading->heading.masks : &none;
}

uint64_t counter_read_ms(const struct counter_reading *reading)
{
    return reading->heading.at_ms;
}

uint64_t counter_elapsed_ms(const struct counter_reading *reading)
{
    return reading && reading->heading.compared ? reading->heading.elapsed_ms : 0;
}

uint64_t counter_value(const struct counter_reading *reading, unsigned column)
{
    return cell(reading, VALUES, column);
}

uint64_t counter_accumulated(const struct counter_reading *reading, unsigned column)
{
    return cell(reading, VALUES, column) + cell(reading, CORRECTIONS, column);
}

uint64_t counter_rise_between(const struct counter_reading *earlier,
                              const struct counter_reading *later, unsigned column)
{
    if (!(counter_masks(earlier)->known & counter_masks(later)->known & BIT(column)))
        return 0;

    /* Below 0 only if the port was forgotten between the two, and has started afresh. */
    uint64_t rise = counter_accumulated(later, column) - counter_accumulated(earlier, column);
    return rise <= INT64_MAX ? rise : 0;
}

bool counter_rate(const struct counter_reading *reading, uint64_t columns, double *per_second)
{
    double rise = 0;

    if (!reading || !reading->heading.elapsed_ms || !(columns & reading->heading.compared) ||
        (columns & reading->heading.masks.fallen))
        return false;
    for (uint64_t left = columns & reading->heading.compared; left; left &= left - 1)
        rise += (double)cell(reading, RISES, lowest(left));
    *per_second = rise * SECOND_MS / reading->heading.elapsed_ms;
    return true;
}
