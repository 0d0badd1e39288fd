/* OpenSM's partition file. */
#include "collectors/partitions/declared.h"
#include "tests/fuzz/rig/target.h"
#include "tests/unit/scratch.h"

#include <stdlib.h>
#include <string.h>

/* A port is in the default partition, and once in each other partition, which the file has. */
static void require_sound_keys(const struct declared *declared, uint64_t guid, bool is_master)
{
    struct pkeys keys = declared_keys(declared, guid, is_master);

    REQUIRE(pkeys_find(&keys, DEFAULT_PARTITION));
    for (size_t i = 0; i < keys.count; i++) {
        REQUIRE(declared_partition(declared, keys.keys[i]));
        REQUIRE(pkey_partition(keys.keys[i]) > (i ? pkey_partition(keys.keys[i - 1]) : 0));
    }
    pkeys_fini(&keys);
}

void fuzz(char *input, size_t length)
{
    const char *path = scratch_write_bytes("partitions", input, length);
    struct declared *declared;
    struct error error;

    if (declared_load(path, &declared, &error)) {
        REQUIRE_EXPLAINED(strstr(error.text, path), error.text);
        return;
    }
    require_sound_keys(declared, 0, true);
    for (const char *at = input; (at = strstr(at, "0x")); at++)
        require_sound_keys(declared, strtoull(at, NULL, 16), false);
    declared_free(declared);
}
