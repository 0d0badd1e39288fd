#include "collectors/base/buf.h"

#include "collectors/base/mem.h"

#include <stdarg.h>
#include <stdio.h>

enum { SMALLEST_CAPACITY = 128, U64_DIGITS = 20 };

void buf_fini(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

void buf_grow(struct buf *buf, size_t extra)
{
    size_t needed = MAX(buf->length + extra + 1, SMALLEST_CAPACITY);

    buf->data = mem_grow(buf->data, &buf->capacity, needed, 1);
}

void buf_put_u64(struct buf *buf, uint64_t value)
{
    char digits[U64_DIGITS];
    size_t first = sizeof(digits);

    do {
        digits[--first] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    buf_put(buf, digits + first, sizeof(digits) - first);
}

void buf_put_decimal(struct buf *buf, int64_t value, unsigned decimals)
{
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    uint64_t unit = 1;

    while (decimals--)
        unit *= 10;
    if (value < 0)
        buf_put_char(buf, '-');
    buf_put_u64(buf, magnitude / unit);

    uint64_t fraction = magnitude % unit;
    if (fraction)
        buf_put_char(buf, '.');
    while (fraction && unit > 1) {
        unit /= 10;
        buf_put_char(buf, (char)('0' + fraction / unit));
        fraction %= unit;
    }
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0)
        return;

    va_start(arguments, format);
    vsnprintf(buf_reserve(buf, (size_t)length), (size_t)length + 1, format, arguments);
    va_end(arguments);
    buf->length += (size_t)length;
}

char *buf_str(struct buf *buf)
{
    *buf_reserve(buf, 0) = '\0';
    return buf->data;
}
