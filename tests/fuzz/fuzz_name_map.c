/* A node name map. */
#include "collectors/fabric/name_map.h"
#include "tests/fuzz/rig/target.h"
#include "tests/unit/scratch.h"

#include <stdlib.h>

void fuzz(char *input, size_t length)
{
    struct name_map *map;
    struct error error;

    if (name_map_load(scratch_write_bytes("names", input, length), &map, &error))
        return;

    /* Whatever looks like a GUID has no name, or one that stands in the file on one line. */
    for (const char *at = input; (at = strstr(at, "0x")); at++) {
        const char *name = name_map_find(map, strtoull(at, NULL, 16));

        if (name)
            REQUIRE_EXPLAINED(*name && strlen(name) <= 255 && !strpbrk(name, "\r\n") &&
                                  strstr(input, name),
                              name);
    }
    name_map_free(map);
}
