/* Prepares a file for libconfig, which misreads some input without a word: it wraps large numbers,
 * joins adjacent strings, ignores all that follows an unclosed comment or quote, and exits on some
 * includes; and its versions differ on numbers and commas.
 *
 * So every bare value is put in quotes, to be parsed by its setting like a flag's, and the rest is
 * refused with a reason. Lines keep their numbers. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"

/* `text` ends in LF. On an error, `*line` says where. */
MUST_CHECK int config_prescan(const char *text, struct buf *out, unsigned *line,
                              struct error *error);
