/* A sentence for the user, carried up to the caller that decides what happens. */
#pragma once

#include "collectors/base/macros.h"

#include <errno.h>

struct error {
    char text[640];
};

/* Of a URL in the text, only the scheme, the host and the port are kept. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets the text and yields -EINVAL. The arguments may include the previous text. */
#define error_set(...) (error_format(__VA_ARGS__), -EINVAL)
