#include "exporter/api/rows.h"

#include "collectors/base/json.h"
#include "collectors/base/link.h"
#include "collectors/base/parse.h"
#include "collectors/schema/port.h"

void json_add_label(json_t *object, const char *name, const struct table *table, size_t row,
                    unsigned label)
{
    const struct label *descriptor = &table_schema(table)->labels[label];
    const char *value = table_label(table, row, label);
    uint64_t number;

    if (*value)
        json_object_set_new(object, name ? name : descriptor->name,
                            descriptor->numeric && parse_u64(value, &number)
                                ? json_integer((json_int_t)number)
                                : json_of_printable(value));
}

static json_t *json_of_value(uint64_t value, unsigned decimals)
{
    double scale = 1;

    if (!decimals)
        return value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value);
    while (decimals--)
        scale *= 10;
    return json_real((double)(int64_t)value / scale);
}

void json_add_value(json_t *object, const struct table *table, size_t row, unsigned column)
{
    const struct column *descriptor = &table_schema(table)->columns[column];
    uint64_t value;

    if (descriptor->kind != METRIC_INFO && table_get(table, row, column, &value))
        json_object_set_new(object, descriptor->name, json_of_value(value, descriptor->decimals));
}

json_t *json_of_table(const struct table *table)
{
    json_t *rows = json_array();

    for (size_t row = 0; row < table_row_count(table); row++) {
        json_t *object = json_object();

        for (unsigned label = 0; label < table_schema(table)->label_count; label++)
            json_add_label(object, NULL, table, row, label);
        for (unsigned column = 0; column < table_schema(table)->column_count; column++)
            json_add_value(object, table, row, column);
        json_array_append_new(rows, object);
    }
    return rows;
}

json_t *json_of_end(const struct table *table, size_t row, unsigned first_label)
{
    json_t *object = json_object();

    for (unsigned i = END_LABEL_GUID; i <= END_LABEL_PORT; i++)
        json_add_label(object, end_schema.labels[i].name, table, row, first_label + i);
    return object;
}

const char *port_state_name(const struct table *ports, size_t row)
{
    static const char *const names[] = {"unknown", "down", "init", "armed", "active"};
    uint64_t state = table_value(ports, row, PORT_STATE);

    return names[MIN(state, LINK_ACTIVE)];
}
