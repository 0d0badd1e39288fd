/* What jansson lacks for our text and buffers. */
#pragma once

#include "collectors/base/buf.h"

#include <jansson.h>
#include <stdbool.h>

/* Appends a value on one line, and takes it over. */
void json_put(struct buf *out, json_t *value);

/* A string of untrusted text, as text_put_printable() writes it. */
json_t *json_of_printable(const char *text);

/* Text that need not be UTF-8: a string if it is, and else an array of its bytes. */
json_t *json_of_bytes(const char *text);
MUST_CHECK bool bytes_of_json(json_t *value, char *out, size_t size);
