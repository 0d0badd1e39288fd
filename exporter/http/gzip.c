/* A response is one gzip member, as some clients read no further than that, spliced from runs of
 * deflate blocks that each end on a byte and refer to nothing before them. */
#include "exporter/http/gzip.h"

#include "collectors/base/mem.h"
#include "collectors/schema/schema.h"

#include <pthread.h>
#include <stdatomic.h>
#include <zlib.h>

enum {
    PIECE_SIZE = 32 * 1024,
    OUTPUT_STEP = 16 * 1024,
    /* Each line repeats most of the one before, so a small hash table will do. zlib goes through
     * all of that table whenever the window moves on, so the window is large. */
    WINDOW_BITS = 15,
    MEMORY_LEVEL = 5,
    LARGE_TABLE_CELLS = 10000,
    MAX_TABLES = 64,
};

struct run {
    atomic_uint references;
    struct buf bytes;
    uLong text_crc;
    size_t text_length;
};

struct compressor {
    pthread_mutex_t lock;
    z_stream stream;
    struct buf piece;
};

struct gzip {
    struct compressor small;
    struct compressor large; /* its lock guards `shared` too */
    struct shared_run {
        uint64_t table_serial;
        struct run *run;
    } shared[MAX_TABLES][FORMAT_COUNT];
};

struct body {
    struct text_source source;
    struct run *runs[2 * MAX_TABLES + 3];
    size_t count;
    size_t next;
    size_t offset;
};

static struct run *run_of_bytes(const void *bytes, size_t length)
{
    struct run *run = mem_alloc(1, sizeof(*run));

    run->references = 1;
    buf_put(&run->bytes, bytes, length);
    return run;
}

static void release_run(struct run *run)
{
    if (!run || --run->references > 0)
        return;
    buf_fini(&run->bytes);
    free(run);
}

struct gzip *gzip_new(void)
{
    struct gzip *gzip = mem_alloc(1, sizeof(*gzip));

    pthread_mutex_init(&gzip->small.lock, NULL);
    pthread_mutex_init(&gzip->large.lock, NULL);
    return gzip;
}

static void end_compressor(struct compressor *compressor)
{
    deflateEnd(&compressor->stream);
    buf_fini(&compressor->piece);
    pthread_mutex_destroy(&compressor->lock);
}

void gzip_free(struct gzip *gzip)
{
    if (!gzip)
        return;
    for (size_t i = 0; i < MAX_TABLES; i++)
        for (size_t format = 0; format < FORMAT_COUNT; format++)
            release_run(gzip->shared[i][format].run);
    end_compressor(&gzip->small);
    end_compressor(&gzip->large);
    free(gzip);
}

static void compress_piece(struct compressor *compressor, int flush, struct run *run)
{
    z_stream *stream = &compressor->stream;

    stream->next_in = (Bytef *)buf_str(&compressor->piece);
    stream->avail_in = (uInt)compressor->piece.length;
    run->text_crc = crc32(run->text_crc, stream->next_in, stream->avail_in);
    run->text_length += stream->avail_in;
    do {
        stream->next_out = (Bytef *)buf_reserve(&run->bytes, OUTPUT_STEP);
        stream->avail_out = OUTPUT_STEP;
        deflate(stream, flush);
        run->bytes.length += OUTPUT_STEP - stream->avail_out;
    } while (stream->avail_out == 0);
    compressor->piece.length = 0;
}

/* With the compressor's lock held. Frees the text. */
static struct run *compress_text(struct compressor *compressor, struct text_source *text)
{
    struct run *run = run_of_bytes(NULL, 0);

    if (!compressor->stream.state &&
        deflateInit2(&compressor->stream, Z_BEST_SPEED, Z_DEFLATED, -WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort(); /* out of memory */
    while (text->write(text, &compressor->piece, PIECE_SIZE))
        compress_piece(compressor, Z_NO_FLUSH, run);
    compress_piece(compressor, Z_SYNC_FLUSH, run);
    deflateReset(&compressor->stream);
    text->free(text);
    return run;
}

static struct run *private_run(struct gzip *gzip, struct text_source *text)
{
    pthread_mutex_lock(&gzip->small.lock);
    struct run *run = compress_text(&gzip->small, text);
    pthread_mutex_unlock(&gzip->small.lock);
    return run;
}

static struct run *shared_run(struct gzip *gzip, const struct snapshot *snapshot,
                              enum exposition_format format, size_t index)
{
    uint64_t serial = table_serial(snapshot_table(snapshot, all_schemas[index]));
    struct shared_run *shared = gzip->shared[index];

    pthread_mutex_lock(&gzip->large.lock);
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (shared[i].table_serial != serial) {
            release_run(shared[i].run);
            shared[i] = (struct shared_run){serial, NULL};
        }
    }
    if (!shared[format].run)
        shared[format].run =
            compress_text(&gzip->large, exposition_of_tables(snapshot, format, index, index + 1));

    struct run *run = shared[format].run;
    run->references++;
    pthread_mutex_unlock(&gzip->large.lock);
    return run;
}

static struct run *trailer_of(const struct body *body)
{
    uint8_t bytes[10] = {0x03, 0x00}; /* an empty last block */
    uLong crc = 0;
    size_t length = 0;

    for (size_t i = 0; i < body->count; i++) {
        crc = crc32_combine(crc, body->runs[i]->text_crc, (z_off_t)body->runs[i]->text_length);
        length += body->runs[i]->text_length;
    }
    for (unsigned i = 0; i < 4; i++) {
        bytes[2 + i] = (uint8_t)(crc >> 8 * i);
        bytes[6 + i] = (uint8_t)(length >> 8 * i);
    }
    return run_of_bytes(bytes, sizeof(bytes));
}

static bool write_body(struct text_source *self, struct buf *out, size_t enough)
{
    struct body *body = (struct body *)self;

    while (body->next < body->count && out->length < enough) {
        const struct buf *bytes = &body->runs[body->next]->bytes;
        size_t length = MIN(bytes->length - body->offset, enough - out->length);

        buf_put(out, bytes->data + body->offset, length);
        body->offset += length;
        if (body->offset == bytes->length) {
            body->next++;
            body->offset = 0;
        }
    }
    return body->next < body->count;
}

static void free_body(struct text_source *self)
{
    struct body *body = (struct body *)self;

    for (size_t i = 0; i < body->count; i++)
        release_run(body->runs[i]);
    free(body);
}

struct text_source *gzip_exposition(struct gzip *gzip, const struct snapshot *snapshot,
                                    enum exposition_format format, size_t *length)
{
    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff};
    struct body *body = mem_alloc(1, sizeof(*body));
    size_t first = 0;

    body->source = (struct text_source){write_body, free_body};
    body->runs[body->count++] = run_of_bytes(header, sizeof(header));
    for (size_t i = 0; i < MAX_TABLES && all_schemas[i]; i++) {
        if (table_row_count(snapshot_table(snapshot, all_schemas[i])) *
                all_schemas[i]->column_count <
            LARGE_TABLE_CELLS)
            continue;
        body->runs[body->count++] =
            private_run(gzip, exposition_of_tables(snapshot, format, first, i));
        body->runs[body->count++] = shared_run(gzip, snapshot, format, i);
        first = i + 1;
    }
    body->runs[body->count++] =
        private_run(gzip, exposition_of_tables(snapshot, format, first, SIZE_MAX));

    struct run *trailer = trailer_of(body);
    body->runs[body->count++] = trailer;
    *length = 0;
    for (size_t i = 0; i < body->count; i++)
        *length += body->runs[i]->bytes.length;
    return &body->source;
}
