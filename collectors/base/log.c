#include "collectors/base/log.h"

#include "collectors/base/text.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

const char *const log_level_names[] = {
    [LEVEL_ERROR] = "error",
    [LEVEL_WARNING] = "warning",
    [LEVEL_INFO] = "info",
    [LEVEL_DEBUG] = "debug",
    NULL,
};

static atomic_uint most_verbose = LEVEL_INFO;
static bool is_journal;

/* The variable is inherited, so it counts only if it describes our own stream. */
void log_detect_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char own[48];

    if (!stream || fstat(STDERR_FILENO, &status) != 0)
        return;
    snprintf(own, sizeof(own), "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    is_journal = strcmp(stream, own) == 0;
}

void log_set_level(enum log_level level)
{
    most_verbose = level;
}

void log_write(enum log_level level, const char *format, ...)
{
    static const int priorities[] = {[LEVEL_ERROR] = LOG_ERR,
                                     [LEVEL_WARNING] = LOG_WARNING,
                                     [LEVEL_INFO] = LOG_INFO,
                                     [LEVEL_DEBUG] = LOG_DEBUG};
    char message[1024];
    struct buf line = {0};
    va_list arguments;

    if (level > most_verbose)
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    if (is_journal)
        buf_printf(&line, "<%d>", priorities[level]);
    else
        buf_printf(&line, "ibwatch: %s: ", log_level_names[level]);
    text_put_printable(&line, text_trim(message));
    buf_put_char(&line, '\n');
    fwrite(line.data, 1, line.length, stderr);
    buf_fini(&line);
}
