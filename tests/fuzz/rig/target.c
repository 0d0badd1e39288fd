#include "tests/fuzz/rig/target.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "tests/unit/scratch.h"

#include <ctype.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_begun;
    char *input = mem_alloc(size + 1, 1);

    if (!has_begun) {
        has_begun = true;
        log_set_level(LEVEL_ERROR);
        scratch_begin();
        atexit(scratch_end);
    }
    memcpy(input, data, size);
    fuzz(input, size);
    free(input);
    return 0;
}

void promise_broken(const char *file, int line, const char *promise, const char *text)
{
    fprintf(stderr, "%s:%d: not true: %s\n%.2000s\n", file, line, promise, text);
    abort();
}

char *take_piece(char **rest, const char *separators)
{
    static char nothing[1];

    return *rest ? strsep(rest, separators) : nothing;
}

uint32_t take_number(char **rest)
{
    *rest += strspn(*rest, " ");
    if (isdigit((unsigned char)**rest))
        return (uint32_t)strtoull(*rest, rest, 10);
    return **rest ? (unsigned char)*(*rest)++ : 0;
}
