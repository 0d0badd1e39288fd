/* Between a state file's text and its format's callbacks. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/baseline/store.h"

void store_text_write(const struct store_format *format, void *context, struct buf *out);
MUST_CHECK int store_text_read(const struct store_format *format, void *context,
                               const struct buf *text, struct error *error);
