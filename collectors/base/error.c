#include "collectors/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *error, const char *format, ...)
{
    struct error next;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(next.text, sizeof(next.text), format, arguments);
    va_end(arguments);
    *error = next;
}
