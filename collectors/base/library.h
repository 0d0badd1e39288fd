/* Libraries that are loaded when a setting first needs them. With all that they bring along,
 * libcurl and net-snmp would nearly double the memory of a host agent that uses neither. */
#pragma once

#include "collectors/base/error.h"

#include <stddef.h>

struct library_call {
    const char *name;
    void *pointer; /* to the function pointer that is to hold it */
};

/* `files` are names for the dynamic loader, with spaces between. They are never unloaded. */
MUST_CHECK int library_load(const char *files, const struct library_call *calls, size_t count,
                            struct error *error);
