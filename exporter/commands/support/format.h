/* --format and --json, for the commands that print a list. */
#pragma once

#include "collectors/base/error.h"

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

/* Each option is NULL if it was not given. */
MUST_CHECK int format_read(const char *format_option, const char *json_option, enum format *format,
                           struct error *error);
