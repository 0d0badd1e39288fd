#include "exporter/http/gzip.h"

#include "collectors/base/mem.h"

#include <pthread.h>
#include <zlib.h>

enum {
    PIECE_SIZE = 32 * 1024,
    OUTPUT_STEP = 16 * 1024,
    /* A line mostly repeats the one before, so a small window does as well, and is quicker to
       clear. */
    WINDOW_BITS = 13,
    MEMORY_LEVEL = 6,
    GZIP_WRAPPER = 16,
};

struct gzip {
    pthread_mutex_t lock;
    z_stream stream;
    struct buf piece;
};

struct gzip *gzip_new(void)
{
    struct gzip *gzip = mem_alloc(1, sizeof(*gzip));

    pthread_mutex_init(&gzip->lock, NULL);
    if (deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, WINDOW_BITS + GZIP_WRAPPER,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        abort(); /* out of memory */
    return gzip;
}

void gzip_free(struct gzip *gzip)
{
    if (!gzip)
        return;
    deflateEnd(&gzip->stream);
    buf_fini(&gzip->piece);
    pthread_mutex_destroy(&gzip->lock);
    free(gzip);
}

static void compress_piece(struct gzip *gzip, int flush, struct buf *out)
{
    z_stream *stream = &gzip->stream;

    stream->next_in = (Bytef *)gzip->piece.data;
    stream->avail_in = (uInt)gzip->piece.length;
    do {
        stream->next_out = (Bytef *)buf_reserve(out, OUTPUT_STEP);
        stream->avail_out = OUTPUT_STEP;
        deflate(stream, flush);
        out->length += OUTPUT_STEP - stream->avail_out;
    } while (stream->avail_out == 0);
    gzip->piece.length = 0;
}

void gzip_exposition(struct gzip *gzip, const struct snapshot *snapshot,
                     enum exposition_format format, struct buf *out)
{
    struct exposition *exposition = exposition_new(snapshot, format);

    pthread_mutex_lock(&gzip->lock);
    while (exposition_write(exposition, &gzip->piece, PIECE_SIZE))
        compress_piece(gzip, Z_NO_FLUSH, out);
    compress_piece(gzip, Z_FINISH, out);
    deflateReset(&gzip->stream);
    pthread_mutex_unlock(&gzip->lock);
    exposition_free(exposition);
}
