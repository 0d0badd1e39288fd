/* A table's cells as members of a JSON object, named as in the metrics. What is absent is left out.
 */
#pragma once

#include "collectors/registry/table.h"

#include <jansson.h>

/* `name` may be NULL for the label's own. */
void json_add_label(json_t *object, const char *name, const struct table *table, size_t row,
                    unsigned label);
void json_add_value(json_t *object, const struct table *table, size_t row, unsigned column);

/* An array with an object for each row. The table may be NULL. */
json_t *json_of_table(const struct table *table);

/* `guid`, `node` and `port`, from three labels in a row. */
json_t *json_of_end(const struct table *table, size_t row, unsigned first_label);

/* "unknown", "down", "init", "armed" or "active". */
const char *port_state_name(const struct table *ports, size_t row);
