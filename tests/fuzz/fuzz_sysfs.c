/* The contents of sysfs and procfs, to the host's collectors.
 *
 * The input has pieces between "|". ENDING=CONTENTS fills the file whose path ends so, an ending
 * alone removes it, and an empty piece has the collectors read. */
#include "tests/fuzz/rig/target.h"
#include "tests/fuzz/rig/tree.h"
#include "tests/fuzz/rig/world.h"

enum { MOST_READINGS = 3 };

void fuzz(char *input, size_t length)
{
    const char *end_of_input = input + length;
    unsigned readings = 1;

    world_begin();
    for (char *end; input < end_of_input; input = end + 1) {
        /* Not as strings: a file may hold NUL bytes. */
        end = memchr(input, '|', (size_t)(end_of_input - input));
        end = end ? end : input + (end_of_input - input);
        *end = '\0';

        char *contents = input;
        const char *ending = strsep(&contents, "=");
        tree_change(ending, contents, contents ? (size_t)(end - contents) : 0);
        if (input == end && readings++ < MOST_READINGS)
            world_read_host();
    }
    world_read_host();
    world_end();
}
