#include "collectors/targets/range.h"

#include "collectors/base/parse.h"

static bool read_number(const char **cursor, uint64_t *number, int *digits)
{
    const char *start = *cursor;
    bool found = parse_digits(cursor, 10, number);

    *digits = (int)(*cursor - start);
    return found && *digits <= MOST_DIGITS;
}

bool range_next(const char **cursor, struct range *range)
{
    const char *at = *cursor + 1;
    int digits;

    if (**cursor == ']' || !read_number(&at, &range->low, &range->width))
        return false;
    range->high = range->low;
    if (*at == '-') {
        at++;
        if (!read_number(&at, &range->high, &digits) || range->high < range->low ||
            (digits == 1 && range->width > 1))
            return false;
    }
    if (*at != ',' && *at != ']')
        return false;
    *cursor = at + (strncmp(at, ",]", 2) == 0);
    return true;
}
