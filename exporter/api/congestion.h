/* The roots of congestion and their victims, as /api/v1/links tells of them. */
#pragma once

#include "collectors/registry/snapshot.h"

#include <jansson.h>

enum { MOST_ROOTS = 100 };

/* From the rows of a link's ends in the table of the fabric's ports. NULL if the link is neither a
 * root nor a victim. */
json_t *congestion_of_link(const struct snapshot *tables, const size_t *ends, size_t end_count);

/* The roots with the most victims, in that order. NULL if there is none. */
json_t *congestion_roots(const struct snapshot *tables);
