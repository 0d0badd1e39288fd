#include "exporter/text_source.h"

#include "collectors/base/mem.h"

struct whole_text {
    struct text_source source;
    struct buf text;
    size_t written;
};

static bool write_text(struct text_source *self, struct buf *out, size_t enough)
{
    struct whole_text *whole = (struct whole_text *)self;
    size_t length = MIN(whole->text.length - whole->written, enough - MIN(enough, out->length));

    buf_put(out, buf_str(&whole->text) + whole->written, length);
    whole->written += length;
    return whole->written < whole->text.length;
}

static void free_text(struct text_source *self)
{
    buf_fini(&((struct whole_text *)self)->text);
    free(self);
}

struct text_source *text_source_of(struct buf *text)
{
    struct whole_text *whole = mem_alloc(1, sizeof(*whole));

    *whole = (struct whole_text){{write_text, free_text}, *text, 0};
    *text = (struct buf){0};
    return &whole->source;
}

void text_source_drain(struct text_source *source, struct buf *out)
{
    source->write(source, out, SIZE_MAX);
    source->free(source);
}
