/* Whole files. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"

#include <stdbool.h>

/* Appends a file to `out`. Returns 0 or -errno: -EFBIG past `limit` bytes, and -ETIME for a pipe
 * that does not end. A regular file that is too large is refused before it is read. */
MUST_CHECK int file_read(const char *path, size_t limit, struct buf *out);

/* A file in a folder that holds one number, as parse_u64() reads it. */
MUST_CHECK bool file_read_number(const char *folder, const char *name, uint64_t *number);

/* Reads a file that a person saved into an empty `out`: without a byte order mark, with LF for
 * CRLF or CR, and ending in LF. Refuses UTF-16 and NUL bytes. */
MUST_CHECK int file_read_text(const char *path, size_t limit, struct buf *out, struct error *error);

/* Returns 0 or -errno. */
MUST_CHECK int file_write_all(int fd, const void *data, size_t length);

/* Replaces a file so that a reader, or a crash, meets the old contents or the new and never a
 * mixture. An existing file keeps its mode and owner; a link is followed; a device or pipe is
 * written to. Only a kill just before the rename leaves PATH.*.tmp, where O_TMPFILE works. */
MUST_CHECK int file_replace(const char *path, const void *data, size_t length);

/* The same for contents too large to hold: `fill` writes them, and returns 0 or -errno. */
typedef int file_filler(int fd, void *context);
MUST_CHECK int file_replace_with(const char *path, file_filler *fill, void *context);
