/* One line to standard error for each call, from any thread. Untrusted text is safe to pass. */
#pragma once

#include "collectors/base/macros.h"

enum log_level { LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO, LEVEL_DEBUG };

/* Indexed by level, and ended by NULL. */
extern const char *const log_level_names[];

/* If standard error is the journal, lines carry its priorities. Before there are other threads. */
void log_detect_journal(void);

void log_set_level(enum log_level level);
void log_write(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_error(...) log_write(LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_write(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_write(LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_write(LEVEL_DEBUG, __VA_ARGS__)
