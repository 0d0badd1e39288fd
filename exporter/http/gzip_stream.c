#include "collectors/base/mem.h"
#include "exporter/http/gzip.h"

#include <zlib.h>

/* A small window, as each slow reader holds one. */
enum { PIECE_SIZE = 32 * 1024, WINDOW_BITS = 12, WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 5 };

struct gzip_stream {
    struct text_source source;
    struct text_source *text;
    struct buf piece;
    z_stream stream;
    bool has_more;
};

static bool write_compressed(struct text_source *self, struct buf *out, size_t enough)
{
    struct gzip_stream *gzip = (struct gzip_stream *)self;

    while (gzip->has_more && out->length < enough) {
        gzip->piece.length = 0;
        gzip->has_more = gzip->text->write(gzip->text, &gzip->piece, PIECE_SIZE);
        gzip->stream.next_in = (Bytef *)buf_str(&gzip->piece);
        gzip->stream.avail_in = (uInt)gzip->piece.length;
        do {
            gzip->stream.next_out = (Bytef *)buf_reserve(out, PIECE_SIZE);
            gzip->stream.avail_out = PIECE_SIZE;
            deflate(&gzip->stream, gzip->has_more ? Z_NO_FLUSH : Z_FINISH);
            out->length += PIECE_SIZE - gzip->stream.avail_out;
        } while (gzip->stream.avail_out == 0);
    }
    return gzip->has_more;
}

static void free_compressed(struct text_source *self)
{
    struct gzip_stream *gzip = (struct gzip_stream *)self;

    deflateEnd(&gzip->stream);
    gzip->text->free(gzip->text);
    buf_fini(&gzip->piece);
    free(gzip);
}

struct text_source *gzip_stream(struct text_source *text)
{
    struct gzip_stream *gzip = mem_alloc(1, sizeof(*gzip));

    *gzip = (struct gzip_stream){{write_compressed, free_compressed}, text, .has_more = true};
    if (deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, WINDOW_BITS + WITH_GZIP_HEADER,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        abort(); /* out of memory */
    return &gzip->source;
}
