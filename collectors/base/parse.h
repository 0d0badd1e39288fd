/* Strict parsers that use no locale. Each leaves its result alone when it returns false. */
#pragma once

#include "collectors/base/buf.h"

#include <stdbool.h>

/* Digits at `*cursor`, which moves past them. False if there are none, or on overflow. */
MUST_CHECK bool parse_digits(const char **cursor, unsigned base, uint64_t *value);

/* A number such as 2.5 at `*cursor`, in thousandths. */
MUST_CHECK bool parse_thousandths(const char **cursor, uint64_t *value);

/* The whole text as a decimal number, or as a hexadecimal one after 0x. */
MUST_CHECK bool parse_u64(const char *text, uint64_t *value);
MUST_CHECK bool parse_i64(const char *text, int64_t *value);

/* The last 64 bits of colon-separated hexadecimal: a GUID, a GID or an IPoIB address. */
MUST_CHECK bool parse_guid(const char *text, uint64_t *guid);

/* true, yes, on, 1 and their opposites, in any case. */
MUST_CHECK bool parse_bool(const char *text, bool *value);

/* The index of the text, in any case, among names that end with NULL. */
MUST_CHECK bool parse_choice(const char *text, const char *const *names, unsigned *index);

/* One or more of a number and ms, s, m, h or d: 15s, 1.5m, 1h30m. */
MUST_CHECK bool parse_duration(const char *text, uint64_t *duration_ms);

/* The reverse, in the largest unit that divides it. */
void format_duration(struct buf *out, uint64_t duration_ms);

/* Bytes, or a whole number and KiB, MiB or GiB, of which the first letter will do. */
MUST_CHECK bool parse_size(const char *text, uint64_t *bytes);
