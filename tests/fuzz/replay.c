/* Stands in for libFuzzer: gives a target each file that is named, once. */
#include "collectors/base/file.h"
#include "tests/fuzz/rig/target.h"

#include <stdio.h>

enum { FILE_LIMIT = 1024 * 1024 };

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        struct buf input = {0};

        /* So that the last line before a report names its cause. */
        fprintf(stderr, "%s\n", argv[i]);
        REQUIRE(file_read(argv[i], FILE_LIMIT, &input) == 0);
        LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.length);
        buf_fini(&input);
    }
    return 0;
}
