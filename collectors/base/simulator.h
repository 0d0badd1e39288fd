#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* ibsim's preloaded library takes descriptors from this one up for its own. */
enum { SIMULATOR_FIRST_FD = 1024 };

/* Whether we run under ibsim-run, which redirects open() and opendir() but not stat(). */
static inline bool simulator_is_loaded(void)
{
    const char *preloaded = getenv("LD_PRELOAD");

    return preloaded && strstr(preloaded, "umad2sim");
}
