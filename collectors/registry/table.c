#include "collectors/registry/table.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <assert.h>
#include <stdatomic.h>

/* Followed by one 32-bit offset into the string pool for each label. */
struct record {
    uint64_t present;
    uint64_t wide;
    uint64_t values[];
};

struct table {
    atomic_uint references;
    const struct table_schema *schema;
    size_t record_size;
    size_t count;
    struct buf records;
    struct buf strings; /* offset 0 is the empty string */
};

static struct record *record_at(const struct table *table, size_t row)
{
    return (struct record *)(void *)(table->records.data + row * table->record_size);
}

static uint32_t *labels_of(const struct table *table, struct record *record)
{
    return (uint32_t *)(record->values + table->schema->column_count);
}

struct table *table_new(const struct table_schema *schema)
{
    struct table *table = mem_alloc(1, sizeof(*table));
    size_t words = schema->column_count + (schema->label_count + 1) / 2;

    assert(schema->column_count <= MAX_COLUMNS);
    table->references = 1;
    table->schema = schema;
    table->record_size = sizeof(struct record) + words * sizeof(uint64_t);
    buf_put_char(&table->strings, '\0');
    return table;
}

const struct table *table_acquire(const struct table *table)
{
    ((struct table *)table)->references++;
    return table;
}

void table_release(const struct table *table)
{
    struct table *owned = (struct table *)table;

    if (!owned || --owned->references > 0)
        return;
    buf_fini(&owned->records);
    buf_fini(&owned->strings);
    free(owned);
}

struct row table_add_row(struct table *table, const char *const *key)
{
    struct row row = {table, table->count++};

    memset(buf_reserve(&table->records, table->record_size), 0, table->record_size);
    table->records.length += table->record_size;
    for (unsigned i = 0; i < table->schema->key_count; i++)
        row_set_label(row, i, key[i]);
    return row;
}

void table_add_rows(struct table *table, const struct table *more)
{
    uint32_t shift = (uint32_t)table->strings.length;

    assert(table->schema == more->schema);
    buf_put(&table->strings, more->strings.data, more->strings.length);
    buf_put(&table->records, more->records.data, more->records.length);
    for (size_t i = 0; i < more->count; i++) {
        uint32_t *labels = labels_of(table, record_at(table, table->count++));

        for (unsigned label = 0; label < table->schema->label_count; label++)
            if (labels[label])
                labels[label] += shift;
    }
}

void row_set_label(struct row row, unsigned label, const char *text)
{
    struct table *table = row.table;

    assert(label < table->schema->label_count);
    if (!*text)
        return;
    labels_of(table, record_at(table, row.index))[label] = (uint32_t)table->strings.length;
    buf_put(&table->strings, text, strlen(text) + 1);
}

void row_set(struct row row, unsigned column, uint64_t value)
{
    struct record *record = record_at(row.table, row.index);

    assert(column < row.table->schema->column_count);
    record->values[column] = value;
    record->present |= BIT(column);
}

static uint64_t scaled(const struct column *column, uint64_t count)
{
    uint64_t value;

    return __builtin_mul_overflow(count, MAX(column->scale, 1), &value) ? UINT64_MAX : value;
}

void row_set_register(struct row row, unsigned column, uint64_t count, bool wide)
{
    row_set(row, column, scaled(&row.table->schema->columns[column], count));
    if (wide)
        row_claim(row, column);
}

void row_claim(struct row row, unsigned column)
{
    record_at(row.table, row.index)->wide |= BIT(column);
}

static int compare_keys(const struct table *table, size_t left, size_t right)
{
    int order = 0;

    for (unsigned i = 0; order == 0 && i < table->schema->key_count; i++)
        order = text_compare_index(table_label(table, left, i), table_label(table, right, i));
    return order;
}

static int compare_rows(const void *left, const void *right, void *table)
{
    size_t left_row = *(const size_t *)left;
    size_t right_row = *(const size_t *)right;
    int order = compare_keys(table, left_row, right_row);

    return order ? order : (left_row > right_row) - (left_row < right_row);
}

static void fold_record(const struct table *table, struct record *kept, struct record *later)
{
    uint64_t taken = ~kept->wide & (later->wide | (later->present & ~kept->present));
    uint32_t *labels = labels_of(table, kept);

    for (unsigned i = 0; i < table->schema->column_count; i++)
        if (taken & BIT(i))
            kept->values[i] = later->values[i];
    kept->present = (kept->present & ~taken) | (later->present & taken);
    kept->wide |= later->wide;
    for (unsigned i = 0; i < table->schema->label_count; i++)
        if (!labels[i])
            labels[i] = labels_of(table, later)[i];
}

static bool is_in_order(const struct table *table)
{
    for (size_t i = 1; i < table->count; i++)
        if (compare_keys(table, i - 1, i) >= 0)
            return false;
    return true;
}

void table_seal(struct table *table)
{
    if (is_in_order(table))
        return;

    size_t *order = mem_alloc(table->count, sizeof(*order));
    for (size_t i = 0; i < table->count; i++)
        order[i] = i;
    qsort_r(order, table->count, sizeof(*order), compare_rows, table);

    struct buf sorted = {0};
    buf_reserve(&sorted, table->records.length);
    for (size_t i = 0; i < table->count;) {
        size_t first = order[i++];

        for (; i < table->count && compare_keys(table, first, order[i]) == 0; i++)
            fold_record(table, record_at(table, first), record_at(table, order[i]));
        buf_put(&sorted, record_at(table, first), table->record_size);
    }
    buf_fini(&table->records);
    table->records = sorted;
    table->count = sorted.length / table->record_size;
    free(order);
}

const struct table_schema *table_schema(const struct table *table)
{
    return table->schema;
}

size_t table_row_count(const struct table *table)
{
    return table->count;
}

const char *table_label(const struct table *table, size_t row, unsigned label)
{
    return table->strings.data + labels_of(table, record_at(table, row))[label];
}

bool table_get(const struct table *table, size_t row, unsigned column, uint64_t *value)
{
    const struct record *record = record_at(table, row);

    *value = record->values[column];
    return record->present & BIT(column);
}

uint64_t table_saturated(const struct table *table, size_t row)
{
    const struct record *record = record_at(table, row);
    uint64_t saturated = 0;

    for (unsigned i = 0; i < table->schema->column_count; i++) {
        const struct column *column = &table->schema->columns[i];
        bool narrow = column->ceiling && !(record->wide & BIT(i));
        uint64_t ceiling = narrow ? scaled(column, column->ceiling) : UINT64_MAX;

        if (column->kind == METRIC_COUNTER && record->values[i] == ceiling)
            saturated |= BIT(i);
    }
    return saturated & record->present;
}
