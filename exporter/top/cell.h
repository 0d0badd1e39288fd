/* Text in a terminal's columns, of which a character takes none, one or two. */
#pragma once

#include "collectors/base/buf.h"

unsigned cell_width(const char *text);

/* Padded, or cut in the middle, as names differ at either end. Empties `cell`. */
void cell_put(struct buf *cell, unsigned width, struct buf *out);
