#include "collectors/base/text.h"

#include <ctype.h>

/* Well-formed UTF-8 that still is not printable. */
static const struct {
    uint32_t first;
    uint32_t last;
} unprintable_ranges[] = {
    {0x80, 0x9f},           /* C1 controls, which terminals obey */
    {0x200e, 0x200f},       /* direction marks */
    {0x2028, 0x202e},       /* line separators and direction overrides */
    {0x2066, 0x2069},       /* direction isolates */
    {0xd800, 0xdfff},       /* surrogates */
    {0x110000, UINT32_MAX}, /* past Unicode */
};

static size_t multibyte_length(const unsigned char *bytes)
{
    static const uint32_t smallest_of_length[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    for (size_t i = 0; i < COUNT_OF(unprintable_ranges); i++)
        if (code >= unprintable_ranges[i].first && code <= unprintable_ranges[i].last)
            return 0;
    return code >= smallest_of_length[length] ? length : 0;
}

/* Bytes in the UTF-8 character at `text`; 0 if it is invalid or could steer a terminal. */
static size_t printable_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] < 0x80)
        return bytes[0] >= ' ' && bytes[0] != 0x7f;
    return multibyte_length(bytes);
}

/* Appends the first character of `text` and returns the rest. */
static const char *put_character(struct buf *out, const char *text, const char *backslash)
{
    size_t length = printable_length(text);

    if (length == 0) {
        buf_printf(out, "%sx%02x", backslash, (unsigned char)*text);
        return text + 1;
    }
    while (length--)
        buf_put_char(out, *text++);
    return text;
}

size_t text_plain_length(const char *text)
{
    size_t length = 0;

    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

void text_put_printable(struct buf *out, const char *text)
{
    size_t plain = text_plain_length(text);

    buf_put(out, text, plain);
    for (text += plain; *text;)
        text = put_character(out, text, "\\");
}

void text_put_quoted(struct buf *out, const char *text)
{
    buf_put_char(out, '"');
    while (*text) {
        size_t plain = 0;

        while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' &&
               text[plain] != '\\')
            plain++;
        if (plain) {
            buf_put(out, text, plain);
            text += plain;
        } else if (*text == '\n' || *text == '"' || *text == '\\') {
            buf_put_char(out, '\\');
            buf_put(out, *text == '\n' ? "n" : text, 1);
            text++;
        } else {
            text = put_character(out, text, "\\\\");
        }
    }
    buf_put_char(out, '"');
}

void text_put_percent_encoded(struct buf *out, const char *text)
{
    for (; *text; text++)
        buf_printf(out, "%%%02X", (unsigned char)*text);
}

void text_put_wrapped(struct buf *out, const char *text, unsigned indent, unsigned width)
{
    while (*text) {
        size_t length = strlen(text);

        if (length > width - indent) {
            const char *gap = memrchr(text, ' ', width - indent + 1);

            length = gap ? (size_t)(gap - text) : length;
        }
        buf_printf(out, "%*s%.*s\n", (int)indent, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static bool is_space(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

void text_put_single_spaced(struct buf *out, const char *text)
{
    size_t start = out->length;

    for (bool follows_gap = false; *text; text++) {
        bool is_no_break = text[0] == '\xc2' && text[1] == '\xa0';
        bool is_gap = is_no_break || is_space(*text);

        if (!is_gap && follows_gap && out->length > start)
            buf_put_char(out, ' ');
        if (!is_gap)
            buf_put_char(out, *text);
        follows_gap = is_gap;
        text += is_no_break;
    }
}

bool text_looks_like_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

char *text_trim(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && is_space(text[length - 1]))
        text[--length] = '\0';
    while (is_space(*text))
        text++;
    return text;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_is_among(const char *text, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(text, texts[i]) == 0)
            return true;
    return false;
}

void text_copy(char *out, size_t size, const char *text)
{
    size_t length = strnlen(text, size - 1);

    memmove(out, text, length);
    out[length] = '\0';
}

bool text_continues_character(const char *at)
{
    return (*at & 0xc0) == 0x80;
}

size_t text_fit(const char *text, size_t most)
{
    size_t length = strnlen(text, most);

    while (length > 0 && text_continues_character(text + length))
        length--;
    return length;
}

int text_compare_index(const char *left, const char *right)
{
    size_t left_length = strlen(left);
    size_t right_length = strlen(right);

    if (left_length != right_length)
        return left_length < right_length ? -1 : 1;
    return memcmp(left, right, left_length);
}

static bool same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

unsigned text_distance(const char *left, const char *right)
{
    enum { LONGEST = 64 };
    uint8_t costs[LONGEST + 1][LONGEST + 1] = {0}; /* between the first i and j bytes */
    size_t left_length = strnlen(left, LONGEST);
    size_t right_length = strnlen(right, LONGEST);

    for (size_t i = 0; i <= LONGEST; i++)
        costs[i][0] = costs[0][i] = (uint8_t)i;
    for (size_t i = 1; i <= left_length; i++) {
        for (size_t j = 1; j <= right_length; j++) {
            int replaced = costs[i - 1][j - 1] + !same_letter(left[i - 1], right[j - 1]);
            int cost = MIN(replaced, MIN(costs[i - 1][j], costs[i][j - 1]) + 1);

            if (i > 1 && j > 1 && same_letter(left[i - 1], right[j - 2]) &&
                same_letter(left[i - 2], right[j - 1]))
                cost = MIN(cost, costs[i - 2][j - 2] + 1);
            costs[i][j] = (uint8_t)cost;
        }
    }
    return costs[left_length][right_length];
}

bool text_is_near(const char *typed, const char *name)
{
    enum { SHORTEST_PART = 4 };

    return text_distance(typed, name) <= strlen(name) / 3 ||
           (strlen(typed) >= SHORTEST_PART && strcasestr(name, typed));
}

bool text_is_nearer(const char *typed, const char *name, unsigned *least)
{
    unsigned distance = text_distance(typed, name);

    if (distance >= *least || !text_is_near(typed, name))
        return false;
    *least = distance;
    return true;
}

/* 32-bit FNV-1a. */
uint32_t text_hash(const char *text)
{
    uint32_t hash = 2166136261U;

    while (*text)
        hash = (hash ^ (unsigned char)*text++) * 16777619U;
    return hash;
}

/* By hand, as a large fabric needs half a million of these for each sweep. */
static struct short_text digits_of(uint64_t number, unsigned base, size_t least, const char *prefix)
{
    char digits[sizeof(struct short_text)] = {0};
    char *first = digits + sizeof(digits) - 1;
    struct short_text result;

    for (size_t count = 0; number || count < least; count++, number /= base)
        *--first = "0123456789abcdef"[number % base];
    memcpy(stpcpy(result.text, prefix), first, strlen(first) + 1);
    return result;
}

struct short_text text_of_number(uint64_t number)
{
    return digits_of(number, 10, 1, "");
}

struct short_text text_of_hex(uint64_t number, unsigned digits)
{
    return digits_of(number, 16, MIN(digits, 16), "0x");
}

struct short_text text_of_guid(uint64_t guid)
{
    return text_of_hex(guid, 16);
}
