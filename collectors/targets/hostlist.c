#include "collectors/targets/hostlist.h"

#include "collectors/base/mem.h"
#include "collectors/targets/range.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct expansion {
    struct names *out;
    size_t room;
    char name[LONGEST_HOST_NAME + MOST_DIGITS + 2];
};

/* Adds the names that go on from `length` bytes as `rest` says. Returns the end of that item of the
 * list, or NULL. Each call adds to the name, so the name's limit bounds the depth. */
static const char *expand_item(struct expansion *expansion, size_t length, const char *rest)
{
    size_t plain = strcspn(rest, "[],");
    const char *end = NULL;

    if (length + plain > LONGEST_HOST_NAME || rest[plain] == ']')
        return NULL;
    memcpy(expansion->name + length, rest, plain);
    length += plain;
    rest += plain;
    if (*rest != '[') {
        if (!length || !expansion->room--)
            return NULL;
        expansion->name[length] = '\0';
        names_add(expansion->out, expansion->name, 0);
        return rest;
    }

    const char *closing = strchr(rest, ']');
    for (struct range range; closing && range_next(&rest, &range);) {
        for (; range.low <= range.high; range.low++) {
            int digits = snprintf(expansion->name + length, MOST_DIGITS + 1, "%0*" PRIu64,
                                  range.width, range.low);

            if (!(end = expand_item(expansion, length + (size_t)digits, closing + 1)))
                return NULL;
        }
    }
    return rest == closing ? end : NULL;
}

bool hostlist_expand(const char *list, size_t limit, struct names *out)
{
    struct expansion expansion = {.out = out, .room = limit};

    while (list && *(list += strspn(list, ",")))
        list = expand_item(&expansion, 0, list);
    return list != NULL;
}

/* A name that ends in a number, or has no digits there. */
struct numbered {
    size_t stem;
    size_t digits;
    uint64_t number;
};

static struct numbered split(const char *name)
{
    struct numbered parts = {.stem = strlen(name)};

    while (parts.stem && parts.digits < MOST_DIGITS && isdigit((unsigned char)name[parts.stem - 1]))
        parts.stem--, parts.digits++;
    parts.number = strtoull(name + parts.stem, NULL, 10);
    return parts;
}

static bool have_one_stem(const char *one, const char *other)
{
    struct numbered parts = split(one);

    return parts.digits && strlen(one) == strlen(other) && split(other).stem == parts.stem &&
           strncmp(one, other, parts.stem) == 0;
}

static void put_ranges(const struct name *first, const struct name *end, struct buf *out)
{
    size_t stem = split(first->text).stem;

    buf_printf(out, "%.*s", (int)stem, first->text);
    for (const struct name *low = first, *high; low < end; low = high + 1) {
        for (high = low; high + 1 < end; high++)
            if (split(high[1].text).number != split(high->text).number + 1)
                break;
        buf_printf(out, "%c%s", low == first ? '[' : ',', low->text + stem);
        if (high > low)
            buf_printf(out, "-%s", high->text + stem);
    }
    buf_put_char(out, ']');
}

void hostlist_fold(struct names *names, struct buf *out)
{
    names_sort(names);
    for (size_t first = 0, end; first < names->count; first = end) {
        for (end = first + 1; end < names->count; end++)
            if (!have_one_stem(names->items[first].text, names->items[end].text))
                break;
        buf_put_str(out, first ? "," : "");
        if (end - first > 1)
            put_ranges(&names->items[first], &names->items[end], out);
        else
            buf_put_str(out, names->items[first].text);
    }
}
