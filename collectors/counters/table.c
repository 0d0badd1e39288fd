#include "collectors/counters/table.h"

#include "collectors/base/mem.h"

struct counter_table counter_table_new(const struct table *table)
{
    return (struct counter_table){table ? table_acquire(table) : NULL,
                                  mem_alloc(table_row_count(table), sizeof(void *))};
}

struct counter_table counter_table_next(const struct counter_table *last, const struct table *table,
                                        uint64_t at_ms)
{
    struct counter_table next = counter_table_new(table);
    size_t earlier = 0;

    for (size_t row = 0; row < table_row_count(table); row++) {
        bool was_there = table_catch_up(last->table, &earlier, table, row);

        next.readings[row] =
            counter_reading_of_row(was_there ? last->readings[earlier] : NULL, table, row, at_ms);
    }
    return next;
}

struct counter_table counter_table_copy(const struct counter_table *counters)
{
    struct counter_table copy = counter_table_new(counters->table);

    for (size_t row = 0; row < table_row_count(copy.table); row++)
        copy.readings[row] = counter_reading_acquire(counters->readings[row]);
    return copy;
}

void counter_table_fini(struct counter_table *counters)
{
    for (size_t row = 0; row < table_row_count(counters->table); row++)
        counter_reading_release(counters->readings[row]);
    free(counters->readings);
    table_release(counters->table);
    *counters = (struct counter_table){0};
}
