#include "collectors/targets/pattern.h"

#include "collectors/base/mem.h"
#include "collectors/targets/range.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

/* One character of a pattern, or one pair of brackets. */
struct element {
    const char *text;
    size_t length;
    bool is_list;
    bool is_set;
};

/* As the shell reads them: a leading ] is a member, and [:digit:] has brackets of its own. */
static const char *closing_bracket(const char *opening)
{
    const char *at = opening + 1;

    at += *at == '!' || *at == '^';
    for (at += *at == ']'; *at && *at != ']'; at++)
        if (strncmp(at, "[:", 2) == 0 && strstr(at + 2, ":]"))
            at = strstr(at + 2, ":]") + 1;
    return *at ? at : NULL;
}

static struct element element_at(const char *pattern)
{
    const char *closing = *pattern == '[' ? closing_bracket(pattern) : NULL;
    const char *cursor = pattern;
    struct range range;

    if (!closing)
        return (struct element){.text = pattern, .length = 1};
    while (range_next(&cursor, &range))
        ;
    return (struct element){
        .text = pattern,
        .length = (size_t)(closing - pattern) + 1,
        .is_list = cursor == closing,
        .is_set = cursor != closing || pattern + strcspn(pattern, ",-]") == closing,
    };
}

bool pattern_has_falling_range(const char *pattern)
{
    for (struct element element; *pattern; pattern += element.length) {
        element = element_at(pattern);
        for (size_t i = 2; element.is_set && i + 2 < element.length; i++)
            if (pattern[i] == '-' && pattern[i - 1] > pattern[i + 1])
                return true;
    }
    return false;
}

static bool takes_character(const struct element *element, char character)
{
    if (element->length == 1)
        return *element->text == '?' ||
               tolower((unsigned char)*element->text) == tolower((unsigned char)character);
    if (!element->is_set)
        return false;

    char *set = mem_strndup(element->text, element->length);
    bool is_member = fnmatch(set, (char[]){character, '\0'}, FNM_CASEFOLD) == 0;
    free(set);
    return is_member;
}

static bool takes_number(const struct element *element, uint64_t number, int digits, bool is_padded)
{
    struct range range;

    for (const char *cursor = element->text; range_next(&cursor, &range);)
        if (number >= range.low && number <= range.high &&
            (digits == range.width || (digits > range.width && !is_padded)))
            return true;
    return false;
}

/* Marks each place up to which the element can take the text. */
static void advance(const struct element *element, const char *text, size_t length, bool *reached)
{
    uint64_t number = 0;

    reached[1] |= takes_character(element, *text);
    for (size_t i = 0; element->is_list && i < MIN(length, MOST_DIGITS); i++) {
        if (!isdigit((unsigned char)text[i]))
            break;
        number = number * 10 + (uint64_t)(text[i] - '0');
        reached[i + 1] |= takes_number(element, number, (int)i + 1, *text == '0');
    }
}

/* Returns whether any place is still reached. */
static bool step(const struct element *element, const char *text, size_t length, bool *reached)
{
    if (*element->text == '*') {
        for (size_t i = 0; i < length; i++)
            reached[i + 1] |= reached[i];
        return true;
    }
    reached[length] = false;
    for (size_t i = length; i-- > 0;) {
        if (reached[i])
            advance(element, text + i, length - i, reached + i);
        reached[i] = false;
    }
    return memchr(reached, true, length + 1) != NULL;
}

/* All ways to match are followed at once, so that no pattern can take long. */
bool pattern_matches(const char *pattern, const char *text, size_t length)
{
    bool *reached = mem_alloc(length + 1, sizeof(bool));
    struct element element;

    reached[0] = true;
    for (bool goes_on = true; goes_on && *pattern; pattern += element.length) {
        element = element_at(pattern);
        goes_on = step(&element, text, length, reached);
    }

    bool matches = reached[length];
    free(reached);
    return matches;
}

/* Appends the largest block such as 1[2-7][0-9] that starts the range. Returns its last number. */
static uint64_t put_block(const struct range *range, struct buf *out)
{
    uint64_t unit = 1;
    int free_digits = 0;

    /* Without padding, a block from 0 would take 07 for 7. */
    while (range->low % (unit * 10) == 0 && range->high - range->low >= unit * 10 - 1 &&
           (range->low || free_digits + 1 < range->width)) {
        unit *= 10;
        free_digits++;
    }

    uint64_t first = range->low / unit;
    uint64_t last = MIN((range->high + 1) / unit - 1, first - first % 10 + 9);
    int leading = range->width - free_digits - 1;
    if (first >= 10 || leading > 0)
        buf_printf(out, "%0*" PRIu64, MAX(leading, 1), first / 10);
    buf_printf(out, "[%u-%u]", (unsigned)(first % 10), (unsigned)(last % 10));
    for (int i = 0; i < free_digits; i++)
        buf_put_str(out, "[0-9]");
    return (last + 1) * unit - 1;
}

static void put_literal(char character, struct buf *out)
{
    bool is_special = iscntrl((unsigned char)character) || strchr("\\.+*?()|[]{}^$", character);

    buf_printf(out, is_special ? "\\x%02x" : "%c", character);
}

static void put_set(const struct element *element, struct buf *out)
{
    const char *member = element->text + 1;
    bool is_negated = *member == '!' || *member == '^';

    buf_put_str(out, is_negated ? "[^" : "[");
    for (member += is_negated; member < element->text + element->length - 1; member++)
        put_literal(*member, out);
    buf_put_char(out, ']');
}

static void put_list(const struct element *element, struct buf *out)
{
    const char *separator = "(";
    struct range range;

    for (const char *cursor = element->text; range_next(&cursor, &range);) {
        for (; range.low <= range.high; separator = "|") {
            buf_put_str(out, separator);
            range.low = put_block(&range, out) + 1;
        }
    }
    if (element->is_set) {
        buf_put_char(out, '|');
        put_set(element, out);
    }
    buf_put_char(out, ')');
}

void pattern_put_regex(const char *pattern, const char *any, struct buf *out)
{
    for (struct element element; *pattern; pattern += element.length) {
        element = element_at(pattern);
        if (element.is_list)
            put_list(&element, out);
        else if (element.is_set)
            put_set(&element, out);
        else if (*pattern == '*' || *pattern == '?')
            buf_printf(out, "%s%s", any, *pattern == '*' ? "*" : "");
        else
            put_literal(*pattern, out);
    }
}

/* Replaces each name with all its continuations by the element. False past the limit. */
static bool continue_names(struct names *names, const struct element *element, size_t limit)
{
    struct names longer = {0};
    struct range range;

    for (const struct name *name = names->items; name < names->items + names->count; name++) {
        if (!element->is_list)
            names_add_format(&longer, "%s%c", name->text, *element->text);
        for (const char *cursor = element->text; element->is_list && range_next(&cursor, &range);)
            for (; range.low <= range.high && longer.count <= limit; range.low++)
                names_add_format(&longer, "%s%0*" PRIu64, name->text, range.width, range.low);
    }
    names_fini(names);
    *names = longer;
    return longer.count <= limit;
}

static bool has_long_number(const struct element *element)
{
    for (size_t i = 1; element->is_list && i < element->length; i++)
        if (isdigit((unsigned char)element->text[i - 1]) &&
            isdigit((unsigned char)element->text[i]))
            return true;
    return false;
}

bool pattern_expand(const char *pattern, size_t limit, struct names *out)
{
    struct names names = {0};
    bool is_finite = true;

    names_add(&names, "", 0);
    for (struct element element; is_finite && *pattern; pattern += element.length) {
        element = element_at(pattern);
        is_finite = !element.is_set && *pattern != '*' && *pattern != '?' &&
                    continue_names(&names, &element, limit);
    }
    if (is_finite)
        names_add_all(out, &names);
    names_fini(&names);
    return is_finite;
}

bool pattern_list_names(const char *pattern, size_t limit, struct names *out)
{
    struct element element;

    for (const char *at = pattern; *at; at += element.length) {
        element = element_at(at);
        if (has_long_number(&element))
            return pattern_expand(pattern, limit, out);
    }
    return false;
}

void patterns_split(struct names *items, const char *list)
{
    char *copy = mem_strdup(list);
    bool in_brackets = false;

    for (char *at = copy; *at; at++) {
        in_brackets = *at == '[' || (in_brackets && *at != ']');
        if (*at == ',' && !in_brackets)
            *at = '\n';
    }
    names_split(items, copy, "\n");
    free(copy);
}
