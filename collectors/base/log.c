#include "collectors/base/log.h"

#include "collectors/base/text.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

const char *const log_level_names[] = {
    [LEVEL_ERROR] = "error",
    [LEVEL_WARNING] = "warning",
    [LEVEL_INFO] = "info",
    [LEVEL_DEBUG] = "debug",
    NULL,
};

static atomic_uint most_verbose = LEVEL_INFO;

void log_set_level(enum log_level level)
{
    most_verbose = level;
}

void log_write(enum log_level level, const char *format, ...)
{
    char message[1024];
    struct buf line = {0};
    va_list arguments;

    if (level > most_verbose)
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    buf_printf(&line, "ibwatch: %s: ", log_level_names[level]);
    text_put_printable(&line, text_trim(message));
    buf_put_char(&line, '\n');
    fwrite(line.data, 1, line.length, stderr);
    buf_fini(&line);
}
