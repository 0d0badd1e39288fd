/* Finds a fabric's nodes by whatever an operator has at hand: /api/v1/search. */
#pragma once

#include "collectors/fabric/topology.h"

#include <jansson.h>

enum { LONGEST_SEARCH = 255, MOST_FOUND = 1000 };

/* Only the best kind of match is given: a whole name, GUID, GID or LID; else part of a name; else
 * part of a GUID. The topology may be NULL. */
json_t *search_fabric(const struct topology *topology, const char *text);
