#include "exporter/exposition.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/schema/schema.h"

struct exposition {
    struct text_source source;
    const struct snapshot *snapshot;
    enum exposition_format format;
    size_t next_schema;
    size_t end_schema;
    bool finished;

    /* The table being written. Each row's key labels are escaped once for all its series. */
    const struct table *table;
    const struct table_schema *schema;
    const struct abridgement *abridgement; /* if one applies */
    struct buf keys;
    uint32_t *key_ends;
    size_t key_capacity;
    unsigned column;
    size_t row;

    /* The family being written; empty until it has a series, so that none is left without. */
    struct buf name;
    const char *name_label;
};

/* Each label is followed by a comma. An empty one is left out, which means the same. */
static void put_labels(struct buf *out, const struct table *table, size_t row, unsigned first,
                       unsigned end)
{
    for (unsigned i = first; i < end; i++) {
        const char *value = table_label(table, row, i);

        if (!*value)
            continue;
        buf_put_str(out, table_schema(table)->labels[i].name);
        buf_put_char(out, '=');
        text_put_quoted(out, value);
        buf_put_char(out, ',');
    }
}

static void begin_table(struct exposition *exposition, const struct table *table)
{
    const struct table_schema *schema = table_schema(table);
    size_t rows = table_row_count(table);

    exposition->table = table;
    exposition->schema = schema;
    exposition->abridgement =
        schema->abridgement && snapshot_table(exposition->snapshot, schema->abridgement->marker)
            ? schema->abridgement
            : NULL;
    exposition->column = 0;
    exposition->keys.length = 0;
    exposition->key_ends =
        mem_grow(exposition->key_ends, &exposition->key_capacity, rows + 1, sizeof(uint32_t));
    exposition->key_ends[0] = 0;
    for (size_t row = 0; row < rows; row++) {
        put_labels(&exposition->keys, table, row, schema->named_by_first_label, schema->key_count);
        exposition->key_ends[row + 1] = (uint32_t)exposition->keys.length;
    }
    buf_str(&exposition->keys);
}

static void put_header(const struct exposition *exposition, const struct column *column,
                       struct buf *out)
{
    const char *type = column->kind == METRIC_COUNTER ? "counter" : "gauge";
    size_t length = exposition->name.length;

    /* OpenMetrics names the family without the ending that its type implies. */
    if (exposition->format == FORMAT_OPENMETRICS && column->kind == METRIC_INFO) {
        type = "info";
        length -= strlen("_info");
    } else if (exposition->format == FORMAT_OPENMETRICS) {
        length -= strlen(column->name) - column_stem_length(column);
    }
    buf_put_str(out, "# HELP ");
    buf_put(out, exposition->name.data, length);
    buf_put_char(out, ' ');
    buf_put_str(out, column->help);
    buf_put_str(out, "\n# TYPE ");
    buf_put(out, exposition->name.data, length);
    buf_put_char(out, ' ');
    buf_put_str(out, type);
    buf_put_char(out, '\n');
}

/* Writes up to the last key label, after the family's header if this is its first series. */
static void begin_series(struct exposition *exposition, const struct column *column,
                         struct buf *out)
{
    const struct table_schema *schema = exposition->schema;
    const uint32_t *key = &exposition->key_ends[exposition->row];
    const char *name_label =
        schema->named_by_first_label ? table_label(exposition->table, exposition->row, 0) : "";

    if (exposition->name.length == 0 ||
        (*name_label && strcmp(name_label, exposition->name_label) != 0)) {
        exposition->name.length = 0;
        exposition->name_label = name_label;
        buf_put_str(&exposition->name, schema->prefix);
        buf_put_str(&exposition->name, name_label);
        buf_put_str(&exposition->name, column->name);
        put_header(exposition, column, out);
    }
    buf_put(out, exposition->name.data, exposition->name.length);
    buf_put_char(out, '{');
    buf_put(out, exposition->keys.data + key[0], key[1] - key[0]);
}

static void end_series(const struct column *column, uint64_t value, struct buf *out)
{
    if (out->data[out->length - 1] == ',')
        out->data[out->length - 1] = '}';
    else
        out->length--; /* no labels, so no brace */
    buf_put_char(out, ' ');
    if (column->decimals)
        buf_put_decimal(out, (int64_t)value, column->decimals);
    else
        buf_put_u64(out, value);
    buf_put_char(out, '\n');
}

static uint64_t left_out(const struct exposition *exposition)
{
    const struct abridgement *abridgement = exposition->abridgement;

    return abridgement ? abridgement->left_out(exposition->table, exposition->row) : 0;
}

static void put_saturation(struct exposition *exposition, const struct column *column,
                           struct buf *out)
{
    uint64_t saturated = table_saturated(exposition->table, exposition->row);

    if (saturated && exposition->abridgement)
        saturated &= ~left_out(exposition) | exposition->abridgement->summed;
    for (; saturated; saturated &= saturated - 1) {
        const struct column *counter = &exposition->schema->columns[__builtin_ctzll(saturated)];

        begin_series(exposition, column, out);
        buf_printf(out, "counter=\"%.*s\",", (int)column_stem_length(counter), counter->name);
        end_series(column, 1, out);
    }
}

static void put_cell(struct exposition *exposition, struct buf *out)
{
    const struct table_schema *schema = exposition->schema;
    const struct column *column = &schema->columns[exposition->column];
    uint64_t value;

    if (column->kind == METRIC_SATURATION) {
        put_saturation(exposition, column, out);
    } else if (table_get(exposition->table, exposition->row, exposition->column, &value) &&
               !(left_out(exposition) & BIT(exposition->column))) {
        begin_series(exposition, column, out);
        if (column->kind == METRIC_INFO)
            put_labels(out, exposition->table, exposition->row, schema->key_count,
                       schema->label_count);
        end_series(column, value, out);
    }
}

static void next_table(struct exposition *exposition, struct buf *out)
{
    exposition->table = NULL;
    exposition->finished = exposition->next_schema == exposition->end_schema;
    if (exposition->finished)
        return;

    const struct table_schema *schema = all_schemas[exposition->next_schema++];
    const struct table *table = schema ? snapshot_table(exposition->snapshot, schema) : NULL;
    exposition->finished = !schema;
    if (table)
        begin_table(exposition, table);
    if (!schema && exposition->format == FORMAT_OPENMETRICS)
        buf_put_str(out, "# EOF\n");
}

static bool column_is_done(const struct exposition *exposition)
{
    return exposition->row == table_row_count(exposition->table) ||
           (!table_may_have(exposition->table, exposition->column) &&
            exposition->schema->columns[exposition->column].kind != METRIC_SATURATION);
}

static bool write_exposition(struct text_source *self, struct buf *out, size_t enough)
{
    struct exposition *exposition = (struct exposition *)self;

    while (!exposition->finished && out->length < enough) {
        if (!exposition->table || exposition->column == exposition->schema->column_count) {
            next_table(exposition, out);
        } else if (column_is_done(exposition)) {
            exposition->column++;
            exposition->row = 0;
            exposition->name.length = 0;
        } else {
            put_cell(exposition, out);
            exposition->row++;
        }
    }
    return !exposition->finished;
}

static void free_exposition(struct text_source *self)
{
    struct exposition *exposition = (struct exposition *)self;

    snapshot_release(exposition->snapshot);
    buf_fini(&exposition->keys);
    buf_fini(&exposition->name);
    free(exposition->key_ends);
    free(exposition);
}

struct text_source *exposition_of_tables(const struct snapshot *snapshot,
                                         enum exposition_format format, size_t first, size_t end)
{
    struct exposition *exposition = mem_alloc(1, sizeof(*exposition));

    exposition->source = (struct text_source){write_exposition, free_exposition};
    exposition->snapshot = snapshot_acquire(snapshot);
    exposition->format = format;
    exposition->next_schema = first;
    exposition->end_schema = end;
    return &exposition->source;
}

struct text_source *exposition_new(const struct snapshot *snapshot, enum exposition_format format)
{
    return exposition_of_tables(snapshot, format, 0, SIZE_MAX);
}
