#include "collectors/base/parse.h"

#include "collectors/base/clock.h"

#include <strings.h>

/* Largest first. Parsing goes through it backwards, so that "ms" is tried before "m". */
static const struct duration_unit {
    const char *name;
    uint64_t ms;
} duration_units[] = {
    {"d", DAY_MS}, {"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {"ms", 1},
};

static unsigned digit_value(char character)
{
    if (character >= '0' && character <= '9')
        return (unsigned)(character - '0');
    if ((character | 0x20) >= 'a' && (character | 0x20) <= 'f')
        return (unsigned)((character | 0x20) - 'a' + 10);
    return UINT8_MAX;
}

bool parse_digits(const char **cursor, unsigned base, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t result = 0;

    for (unsigned digit; (digit = digit_value(*at)) < base; at++)
        if (__builtin_mul_overflow(result, base, &result) ||
            __builtin_add_overflow(result, digit, &result))
            return false;
    if (at == *cursor)
        return false;
    *cursor = at;
    *value = result;
    return true;
}

bool parse_thousandths(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t result;

    if (!parse_digits(&at, 10, &result) || result >= UINT64_MAX / 1000)
        return false;
    result *= 1000;
    if (*at == '.') {
        for (uint64_t weight = 100; digit_value(*++at) < 10; weight /= 10)
            result += weight * digit_value(*at);
    }
    *cursor = at;
    *value = result;
    return true;
}

bool parse_u64(const char *text, uint64_t *value)
{
    bool hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    uint64_t result;

    if (hexadecimal)
        text += 2;
    if (!parse_digits(&text, hexadecimal ? 16 : 10, &result) || *text)
        return false;
    *value = result;
    return true;
}

bool parse_i64(const char *text, int64_t *value)
{
    bool negative = *text == '-';
    uint64_t magnitude;

    if (!parse_u64(text + negative, &magnitude) || magnitude > INT64_MAX)
        return false;
    *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

bool parse_guid(const char *text, uint64_t *guid)
{
    uint64_t result = 0;
    size_t digits = 0;

    for (; *text; text++) {
        if (*text == ':')
            continue;
        if (digit_value(*text) >= 16)
            return false;
        result = result << 4 | digit_value(*text);
        digits++;
    }
    if (digits < 16)
        return false;
    *guid = result;
    return true;
}

bool parse_choice(const char *text, const char *const *names, unsigned *index)
{
    for (unsigned i = 0; names[i]; i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *index = i;
            return true;
        }
    }
    return false;
}

bool parse_bool(const char *text, bool *value)
{
    static const char *const false_then_true[] = {"false", "true", "no", "yes",
                                                  "off",   "on",   "0",  "1"};

    for (size_t i = 0; i < COUNT_OF(false_then_true); i++) {
        if (strcasecmp(text, false_then_true[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

static const struct duration_unit *take_unit(const char **cursor)
{
    *cursor += strspn(*cursor, " ");
    for (size_t i = COUNT_OF(duration_units); i-- > 0;) {
        size_t length = strlen(duration_units[i].name);

        if (strncasecmp(*cursor, duration_units[i].name, length) == 0) {
            *cursor += length;
            *cursor += strspn(*cursor, " ");
            return &duration_units[i];
        }
    }
    return NULL;
}

bool parse_duration(const char *text, uint64_t *duration_ms)
{
    uint64_t total_us = 0;

    if (strcmp(text, "0") == 0)
        text = "0s";
    do {
        uint64_t amount;

        if (!parse_thousandths(&text, &amount))
            return false;

        const struct duration_unit *unit = take_unit(&text);
        if (!unit || __builtin_mul_overflow(amount, unit->ms, &amount) ||
            __builtin_add_overflow(total_us, amount, &total_us))
            return false;
    } while (*text);
    *duration_ms = total_us / 1000;
    return true;
}

void format_duration(struct buf *out, uint64_t duration_ms)
{
    const struct duration_unit *unit = duration_units;

    if (duration_ms == 0) {
        buf_put_str(out, "0s");
        return;
    }
    while (duration_ms % unit->ms)
        unit++;
    buf_put_u64(out, duration_ms / unit->ms);
    buf_put_str(out, unit->name);
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const char *const units[] = {"", "B", "K", "KiB", "M", "MiB", "G", "GiB", NULL};
    uint64_t number;
    unsigned unit;

    if (!parse_digits(&text, 10, &number) || !parse_choice(text + (*text == ' '), units, &unit) ||
        __builtin_mul_overflow(number, BIT(10 * (unit / 2)), &number))
        return false;
    *bytes = number;
    return true;
}
