/* Files for a test, below TMPDIR. Whatever goes wrong here aborts. */
#pragma once

#include <stddef.h>

/* Around all tests, in the process that starts them. */
void scratch_begin(void);
void scratch_end(void);

/* A folder that belongs to the running process. */
const char *scratch_folder(void);

/* Each makes the folders on the way, and returns the whole path until the next call. */
const char *scratch_path(const char *name);
const char *scratch_write(const char *name, const char *contents);
const char *scratch_write_bytes(const char *name, const void *contents, size_t length);
