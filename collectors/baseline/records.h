/* Between a state file's text and its format's callbacks. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/baseline/store.h"

void records_write(const struct store_format *format, void *context, struct buf *out);
MUST_CHECK int records_read(const struct store_format *format, void *context,
                            const struct buf *text, struct error *error);

/* Appends a value on one line, and takes it over. */
void json_put(struct buf *out, json_t *value);

/* A string of untrusted text, as text_put_printable() writes it. */
json_t *json_of_printable(const char *text);
