#include "collectors/registry/table.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <assert.h>
#include <stdatomic.h>

/* One number for each row, in as few bytes as the largest needs. Most error counters of a fabric
 * are 0, and so take no memory at all. */
struct cells {
    void *data;
    size_t width; /* 0, 1, 4 or 8 */

    /* `data`, while there is one row: most of a host's tables have no more. */
    union {
        uint32_t narrow;
        uint64_t wide;
    } first;
};

/* After these come the labels, as offsets into `strings`, and then the values. */
enum { CELLS_PRESENT, CELLS_WIDE, FIRST_LABEL };

enum { SMALLEST_CAPACITY = 32 };

struct table {
    atomic_uint references;
    const struct table_schema *schema;
    uint64_t serial;
    size_t count;
    size_t capacity;
    uint64_t used_columns;
    struct buf strings; /* offset 0 is the empty string */
    size_t first_value;
    size_t cells_count;
    struct cells cells[];
};

static uint64_t load(const struct cells *cells, size_t row)
{
    switch (cells->width) {
    case sizeof(uint8_t):
        return ((const uint8_t *)cells->data)[row];
    case sizeof(uint32_t):
        return ((const uint32_t *)cells->data)[row];
    case sizeof(uint64_t):
        return ((const uint64_t *)cells->data)[row];
    default:
        return 0;
    }
}

static void store(struct cells *cells, size_t row, uint64_t value)
{
    if (cells->width == sizeof(uint8_t))
        ((uint8_t *)cells->data)[row] = (uint8_t)value;
    else if (cells->width == sizeof(uint32_t))
        ((uint32_t *)cells->data)[row] = (uint32_t)value;
    else if (cells->width == sizeof(uint64_t))
        ((uint64_t *)cells->data)[row] = value;
}

static void free_cells(struct cells *cells)
{
    if (cells->data != &cells->first)
        free(cells->data);
}

/* Lays the column out anew, with the given `rows`, or with its first `count` if that is NULL. */
static void relay(struct cells *cells, size_t width, size_t capacity, const size_t *rows,
                  size_t count)
{
    struct cells before = *cells;

    assert(count <= capacity);
    if (cells->data == &cells->first)
        before.data = &before.first;
    cells->data = capacity > 1 ? mem_resize(NULL, capacity, width) : &cells->first;
    cells->width = width;
    for (size_t i = 0; i < count; i++)
        store(cells, i, load(&before, rows ? rows[i] : i));
    free_cells(&before);
}

static uint64_t get(const struct table *table, size_t which, size_t row)
{
    return load(&table->cells[which], row);
}

static void set(struct table *table, size_t which, size_t row, uint64_t value)
{
    struct cells *cells = &table->cells[which];
    size_t width = value > UINT32_MAX  ? sizeof(uint64_t)
                   : value > UINT8_MAX ? sizeof(uint32_t)
                                       : value > 0;

    if (width > cells->width)
        relay(cells, width, table->capacity, NULL, table->count);
    store(cells, row, value);
}

struct table *table_new(const struct table_schema *schema)
{
    static atomic_uint_fast64_t serials;
    size_t cells_count = FIRST_LABEL + schema->label_count + schema->column_count;
    struct table *table = mem_alloc(1, sizeof(*table) + cells_count * sizeof(struct cells));

    assert(schema->column_count <= MAX_COLUMNS);
    table->references = 1;
    table->schema = schema;
    table->serial = ++serials;
    table->first_value = FIRST_LABEL + schema->label_count;
    table->cells_count = cells_count;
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
    for (size_t i = 0; i < owned->cells_count; i++)
        free_cells(&owned->cells[i]);
    buf_fini(&owned->strings);
    free(owned);
}

static void reserve_rows(struct table *table, size_t more)
{
    size_t needed = table->count + more;

    if (needed <= table->capacity)
        return;
    table->capacity = needed == 1 ? 1 : MAX(needed, MAX(2 * table->capacity, SMALLEST_CAPACITY));
    for (struct cells *cells = table->cells; cells < table->cells + table->cells_count; cells++) {
        if (cells->data == &cells->first)
            relay(cells, cells->width, table->capacity, NULL, table->count);
        else if (cells->width)
            cells->data = mem_resize(cells->data, table->capacity, cells->width);
    }
}

static size_t add_empty_row(struct table *table)
{
    reserve_rows(table, 1);
    for (size_t i = 0; i < table->cells_count; i++)
        store(&table->cells[i], table->count, 0);
    return table->count++;
}

struct row table_add_row(struct table *table, const char *const *key)
{
    struct row row = {table, add_empty_row(table)};

    for (unsigned i = 0; i < table->schema->key_count; i++)
        row_set_label(row, i, key[i]);
    return row;
}

void table_add_rows(struct table *table, const struct table *more)
{
    size_t shift = table->strings.length;

    assert(table->schema == more->schema);
    table->used_columns |= more->used_columns;
    buf_put(&table->strings, more->strings.data, more->strings.length);
    for (size_t from = 0; from < more->count; from++) {
        size_t row = add_empty_row(table);

        for (size_t i = 0; i < table->cells_count; i++) {
            uint64_t value = get(more, i, from);

            if (value)
                set(table, i, row,
                    value + (i >= FIRST_LABEL && i < table->first_value ? shift : 0));
        }
    }
}

void table_add_claims(struct table *table, const struct table *more)
{
    for (size_t from = 0; from < more->count; from++) {
        if (!get(more, CELLS_WIDE, from))
            continue;

        struct row row = {table, add_empty_row(table)};
        for (unsigned i = 0; i < table->schema->key_count; i++)
            row_set_label(row, i, table_label(more, from, i));
        set(table, CELLS_WIDE, row.index, get(more, CELLS_WIDE, from));
    }
}

void row_set_label(struct row row, unsigned label, const char *text)
{
    struct table *table = row.table;
    size_t which = FIRST_LABEL + label;

    assert(label < table->schema->label_count);
    if (!*text)
        return;
    /* The ports of a switch follow each other, and share most of their labels. */
    if (row.index > 0 && strcmp(table_label(table, row.index - 1, label), text) == 0) {
        set(table, which, row.index, get(table, which, row.index - 1));
        return;
    }
    set(table, which, row.index, table->strings.length);
    buf_put(&table->strings, text, strlen(text) + 1);
}

static void set_bit(struct row row, size_t which, unsigned column)
{
    assert(column < row.table->schema->column_count);
    set(row.table, which, row.index, get(row.table, which, row.index) | BIT(column));
}

void row_set(struct row row, unsigned column, uint64_t value)
{
    set_bit(row, CELLS_PRESENT, column);
    row.table->used_columns |= BIT(column);
    set(row.table, row.table->first_value + column, row.index, value);
}

void row_flag(struct row row, unsigned column, bool holds)
{
    if (holds)
        row_set(row, column, 1);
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
    set_bit(row, CELLS_WIDE, column);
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

static void fold_row(struct table *table, size_t kept, size_t later)
{
    uint64_t kept_present = get(table, CELLS_PRESENT, kept);
    uint64_t kept_wide = get(table, CELLS_WIDE, kept);
    uint64_t later_present = get(table, CELLS_PRESENT, later);
    uint64_t later_wide = get(table, CELLS_WIDE, later);
    uint64_t taken = ~kept_wide & (later_wide | (later_present & ~kept_present));

    set(table, CELLS_PRESENT, kept, (kept_present & ~taken) | (later_present & taken));
    set(table, CELLS_WIDE, kept, kept_wide | later_wide);
    for (size_t i = FIRST_LABEL; i < table->cells_count; i++)
        if (i < table->first_value ? !get(table, i, kept) : taken & BIT(i - table->first_value))
            set(table, i, kept, get(table, i, later));
}

static bool is_in_order(const struct table *table)
{
    for (size_t i = 1; i < table->count; i++)
        if (compare_keys(table, i - 1, i) >= 0)
            return false;
    return true;
}

static void keep_rows(struct table *table, const size_t *rows, size_t count)
{
    for (size_t i = 0; i < table->cells_count; i++)
        if (table->cells[i].width)
            relay(&table->cells[i], table->cells[i].width, count, rows, count);
    table->count = table->capacity = count;
}

void table_seal(struct table *table)
{
    if (is_in_order(table))
        return;

    size_t *order = mem_alloc(table->count, sizeof(*order));
    size_t kept = 1;
    for (size_t i = 0; i < table->count; i++)
        order[i] = i;
    qsort_r(order, table->count, sizeof(*order), compare_rows, table);
    for (size_t i = 1; i < table->count; i++) {
        if (compare_keys(table, order[kept - 1], order[i]) == 0)
            fold_row(table, order[kept - 1], order[i]);
        else
            order[kept++] = order[i];
    }
    keep_rows(table, order, kept);
    free(order);
}

const struct table_schema *table_schema(const struct table *table)
{
    return table->schema;
}

uint64_t table_serial(const struct table *table)
{
    return table->serial;
}

size_t table_row_count(const struct table *table)
{
    return table ? table->count : 0;
}

const char *table_label(const struct table *table, size_t row, unsigned label)
{
    return table->strings.data + get(table, FIRST_LABEL + label, row);
}

bool table_get(const struct table *table, size_t row, unsigned column, uint64_t *value)
{
    *value = get(table, table->first_value + column, row);
    return get(table, CELLS_PRESENT, row) & BIT(column);
}

uint64_t table_value(const struct table *table, size_t row, unsigned column)
{
    uint64_t value;

    return table_get(table, row, column, &value) ? value : 0;
}

uint64_t table_present(const struct table *table, size_t row)
{
    return get(table, CELLS_PRESENT, row);
}

bool table_may_have(const struct table *table, unsigned column)
{
    return table->used_columns & BIT(column);
}

bool table_find(const struct table *table, const char *const *key, unsigned key_count, size_t *row)
{
    size_t high = table_row_count(table);
    bool found = false;

    for (*row = 0; *row < high;) {
        size_t middle = *row + (high - *row) / 2;
        int order = 0;

        for (unsigned i = 0; order == 0 && i < key_count; i++)
            order = text_compare_index(table_label(table, middle, i), key[i]);
        found |= order == 0;
        if (order < 0)
            *row = middle + 1;
        else
            high = middle;
    }
    return found;
}

bool table_catch_up(const struct table *table, size_t *row, const struct table *later,
                    size_t later_row)
{
    for (; *row < table_row_count(table); ++*row) {
        int order = 0;

        for (unsigned i = 0; order == 0 && i < table->schema->key_count; i++)
            if (!table->schema->labels[i].unindexed)
                order = text_compare_index(table_label(table, *row, i),
                                           table_label(later, later_row, i));
        if (order >= 0)
            return order == 0;
    }
    return false;
}

uint64_t table_saturated(const struct table *table, size_t row)
{
    uint64_t wide = get(table, CELLS_WIDE, row);
    uint64_t saturated = 0;

    for (uint64_t left = get(table, CELLS_PRESENT, row); left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);
        const struct column *column = &table->schema->columns[i];
        bool narrow = column->ceiling && !(wide & BIT(i));

        if (column->kind == METRIC_COUNTER &&
            get(table, table->first_value + i, row) ==
                (narrow ? scaled(column, column->ceiling) : UINT64_MAX))
            saturated |= BIT(i);
    }
    return saturated;
}
