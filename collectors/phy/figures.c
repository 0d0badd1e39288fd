/* The readers' figures as cells of a table and as JSON. What is not known is left out. */
#include "collectors/base/json.h"
#include "collectors/phy/readers.h"

#include <math.h>

enum { DIGITS_OF_FLOAT = 7 };

/* Digits beyond a float's own would be noise. */
void row_set_real(struct row row, unsigned column, double value)
{
    double scaled = value * pow(10, table_schema(row.table)->columns[column].decimals);

    if (isnan(scaled) || fabs(scaled) >= (double)INT64_MAX / 2)
        return;

    int64_t step = 1;
    while (fabs(scaled) / (double)step >= pow(10, DIGITS_OF_FLOAT))
        step *= 10;
    row_set(row, column, (uint64_t)(llround(scaled / (double)step) * step));
}

void json_set_real(json_t *object, const char *name, double value)
{
    if (isfinite(value))
        json_object_set_new(object, name, json_real(value));
}

void json_set_count(json_t *object, const char *name, uint64_t count)
{
    json_object_set_new(object, name,
                        count <= INT64_MAX ? json_integer((json_int_t)count)
                                           : json_real((double)count));
}

void json_set_text(json_t *object, const char *name, const char *text)
{
    if (*text)
        json_object_set_new(object, name, json_of_printable(text));
}

json_t *json_list(json_t *object, const char *name)
{
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_array());
    return json_object_get(object, name);
}

json_t *json_add_item(json_t *object, const char *list)
{
    json_t *item = json_object();

    json_array_append_new(json_list(object, list), item);
    return item;
}

json_t *json_member(json_t *object, const char *name)
{
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}
