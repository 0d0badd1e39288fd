#include "exporter/top/cell.h"

#include "collectors/base/text.h"

#include <locale.h>
#include <wchar.h>

enum { GAP = 2 };

struct character {
    size_t bytes;
    unsigned width;
};

/* The text is UTF-8 whatever the user's locale is. */
static struct character first_of(const char *text)
{
    static locale_t unicode;
    size_t bytes = 1;
    wchar_t code;

    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    while ((text[bytes] & 0xc0) == 0x80)
        bytes++;

    locale_t before = uselocale(unicode);
    int width = mbrtowc(&code, text, bytes, &(mbstate_t){0}) == bytes ? wcwidth(code) : 1;
    uselocale(before);
    return (struct character){bytes, width < 0 ? 1 : (unsigned)width};
}

unsigned cell_width(const char *text)
{
    unsigned width = (unsigned)text_plain_length(text);

    text += width;
    for (struct character next; *text; text += next.bytes) {
        next = first_of(text);
        width += next.width;
    }
    return width;
}

/* Returns what is left after as many characters as fit into `width`. */
static const char *skip(const char *text, unsigned width)
{
    for (struct character next; *text && (next = first_of(text)).width <= width; text += next.bytes)
        width -= next.width;
    return text;
}

void cell_put(struct buf *cell, unsigned width, struct buf *out)
{
    const char *text = buf_str(cell);
    size_t start = out->length;

    if (cell_width(text) > width) {
        unsigned head = (width - 1) / 2;

        buf_printf(out, "%.*s~", (int)(skip(text, head) - text), text);
        while (cell_width(text) > width - 1 - head)
            text = skip(text + first_of(text).bytes, 0);
    }
    buf_put_str(out, text);
    buf_printf(out, "%*s", (int)(width - cell_width(buf_str(out) + start) + GAP), "");
    cell->length = 0;
}
