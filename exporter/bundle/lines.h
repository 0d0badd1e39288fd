/* The lines of a file that may be compressed with gzip, within limits. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"

enum { LARGEST_FILE_MIB = 256, LARGEST_TEXT_MIB = 1024, LONGEST_LINE_MIB = 8 };

/* Gets a line without its end. An error ends the visit. */
typedef int line_visitor(void *context, const char *line, size_t length, struct error *error);

/* With a NULL visitor, this only checks that the file is whole and within the limits. */
MUST_CHECK int lines_visit(const struct buf *file, line_visitor *visit, void *context,
                           struct error *error);
