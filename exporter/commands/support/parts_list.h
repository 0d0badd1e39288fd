/* An inventory, as /api/v1/inventory gives it, for people and for spreadsheets. */
#pragma once

#include "collectors/base/buf.h"

#include <jansson.h>

void parts_list_put_table(json_t *inventory, struct buf *out);
void parts_list_put_csv(json_t *inventory, struct buf *out);
