/* The rows of the registry's tables. A row goes by the names of its metrics and labels, which no
 * release may change, so a later release is free to arrange its tables differently. */
#include "exporter/api/rows.h"
#include "collectors/schema/schema.h"
#include "exporter/bundle/records.h"

#include <math.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

void put_row(const struct table *table, size_t row, struct buf *out)
{
    const struct table_schema *schema = table_schema(table);
    uint64_t full = table_saturated(table, row);
    json_t *labels = json_object();
    json_t *values = json_object();
    json_t *saturated = full ? json_object() : NULL;

    for (unsigned i = 0; i < schema->label_count; i++)
        if (*table_label(table, row, i))
            json_object_set_new(labels, schema->labels[i].name,
                                json_of_printable(table_label(table, row, i)));
    for (unsigned i = 0; i < schema->column_count; i++) {
        json_add_value(values, table, row, i);
        if (schema->columns[i].kind == METRIC_INFO && table_value(table, row, i))
            json_object_set_new(values, schema->columns[i].name, json_integer(1));
        if (full & BIT(i))
            json_object_set_new(saturated, schema->columns[i].name, json_true());
    }
    put_record("row",
               json_pack("{ss so so so*}", "prefix", schema->prefix, "labels", labels, "values",
                         values, "saturated", saturated),
               out);
}

/* The reverse of json_add_value(). */
static uint64_t member_cell(struct loading *loading, json_t *values, const struct column *column)
{
    json_t *value = json_object_get(values, column->name);
    double number = json_number_value(value);

    if (!column->decimals && json_is_real(value) && number >= 0x1p63)
        return number < 0x1p64 ? (uint64_t)number : UINT64_MAX;
    if (!column->decimals)
        return member_number(loading, values, column->name, INT64_MAX);
    number *= pow(10, column->decimals);
    require_member(loading, column->name, json_is_number(value));
    return fabs(number) < 0x1p63 ? (uint64_t)llround(number) : INT64_MAX;
}

static struct row add_row(struct loading *loading, const struct table_schema *schema,
                          json_t *labels)
{
    const char *texts[MAX_COLUMNS] = {""};

    for (unsigned i = 0; i < schema->label_count; i++)
        texts[i] = member_text(loading, labels, schema->labels[i].name);
    /* Such a label becomes part of a metric's name, where nothing can be escaped. */
    if (schema->named_by_first_label)
        require_member(loading, "labels",
                       *texts[0] && !texts[0][strspn(texts[0], NAME_CHARACTERS)]);

    struct row row = snapshot_add_row(loading->tables, schema, texts);
    for (unsigned i = schema->key_count; i < schema->label_count; i++)
        row_set_label(row, i, texts[i]);
    return row;
}

/* Several tables can share a prefix. A metric that this release does not know is left out. */
void take_row(struct loading *loading, json_t *body)
{
    const char *prefix = member_text(loading, body, "prefix");
    json_t *labels = member_of_type(loading, body, "labels", JSON_OBJECT);
    json_t *values = member_of_type(loading, body, "values", JSON_OBJECT);
    json_t *saturated = member_of_type(loading, body, "saturated", JSON_OBJECT);

    for (const struct table_schema *const *schema = all_schemas; *schema; schema++) {
        unsigned columns = strcmp((*schema)->prefix, prefix) == 0 ? (*schema)->column_count : 0;
        struct row row = {0};

        for (unsigned i = 0; i < columns; i++) {
            const struct column *column = &(*schema)->columns[i];

            if (!json_object_get(values, column->name))
                continue;
            if (!row.table)
                row = add_row(loading, *schema, labels);
            row_set(row, i, member_cell(loading, values, column));
            if (column->ceiling && !member_flag(loading, saturated, column->name))
                row_claim(row, i);
        }
    }
}
