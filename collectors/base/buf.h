/* A growing byte buffer. A zeroed one is empty and ready. */
#pragma once

#include "collectors/base/macros.h"

#include <stddef.h>
#include <string.h>

struct buf {
    char *data;
    size_t length;
    size_t capacity;
};

void buf_fini(struct buf *buf);
void buf_grow(struct buf *buf, size_t extra);

/* Room for `extra` bytes at the end, and for a terminator after them. The caller adds what it wrote
 * to `length`. */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
    if (!buf->data || buf->capacity - buf->length <= extra)
        buf_grow(buf, extra);
    return buf->data + buf->length;
}

static inline void buf_put(struct buf *buf, const void *data, size_t length)
{
    if (length == 0)
        return;
    memcpy(buf_reserve(buf, length), data, length);
    buf->length += length;
}

static inline void buf_put_char(struct buf *buf, char character)
{
    *buf_reserve(buf, 1) = character;
    buf->length++;
}

static inline void buf_put_str(struct buf *buf, const char *text)
{
    buf_put(buf, text, strlen(text));
}

void buf_put_u64(struct buf *buf, uint64_t value);

/* `value` divided by ten to the power of `decimals`, exactly and in no locale. */
void buf_put_decimal(struct buf *buf, int64_t value, unsigned decimals);

void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents as a C string, valid until the next change. It never moves the contents. */
char *buf_str(struct buf *buf);
