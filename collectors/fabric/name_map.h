/* Names for nodes, in the format of infiniband-diags: 0x0002c903007b78b0 "leaf01" */
#pragma once

#include "collectors/base/error.h"

struct name_map;

/* A bad line is logged with its number, and the others apply. */
MUST_CHECK int name_map_load(const char *path, struct name_map **map, struct error *error);
void name_map_free(struct name_map *map);

/* An error if the map has no usable line. The map may be NULL. */
MUST_CHECK int name_map_check(const struct name_map *map, struct error *error);

/* NULL if the map, which may be NULL too, has no name for it. */
const char *name_map_find(const struct name_map *map, uint64_t guid);
