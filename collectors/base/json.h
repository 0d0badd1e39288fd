/* What jansson lacks for our text and buffers. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"

#include <jansson.h>
#include <stdbool.h>

enum { JSON_MEMORY_MIB = 1024 };

/* Parsed JSON can take 80 times the memory of its text. This adds what the text would take to
 * `*taken`, without parsing it, and refuses a sum past JSON_MEMORY_MIB. */
MUST_CHECK int json_admit(size_t *taken, const char *text, size_t length, struct error *error);

/* For all JSON from outside the process: json_loadb() of a text that json_admit() takes. */
json_t *json_parse(const char *text, size_t length, size_t flags, struct error *error);

/* The same where the cause does not matter. Takes NULL. */
json_t *json_parse_stored(const char *text);

/* Appends a value on one line, and takes it over. */
void json_put(struct buf *out, json_t *value);

/* The same, with so many significant digits in each real number. */
void json_put_rounded(struct buf *out, json_t *value, unsigned digits);

/* Takes a function as qsort() does, whose items are pointers to values. */
void json_array_sort(json_t *array, int (*compare)(const void *left, const void *right));

/* The text of an object's member; empty if it has none, or is NULL. */
const char *json_text(json_t *object, const char *name);

/* The same for a member of the member `group`. */
const char *json_text_under(json_t *object, const char *group, const char *name);

/* A string of untrusted text, as text_put_printable() writes it. */
json_t *json_of_printable(const char *text);

/* Text that need not be UTF-8: a string if it is, and else an array of its bytes. */
json_t *json_of_bytes(const char *text);
MUST_CHECK bool bytes_of_json(json_t *value, char *out, size_t size);
