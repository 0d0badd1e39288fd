#include "exporter/bundle/lines.h"

#include <stdbool.h>
#include <stdlib.h>
#include <zlib.h>

enum { PIECE_SIZE = 64 * 1024, WITH_GZIP_HEADER = 16, MOST_LINES = 4000000 };

#define CUT_SHORT "the file has been cut short"

struct splitter {
    line_visitor *visit;
    void *context;
    struct buf line;
    size_t bytes, lines;
};

static int split(struct splitter *splitter, const char *text, size_t length, struct error *error)
{
    struct buf *line = &splitter->line;

    splitter->bytes += length;
    if (splitter->bytes > (size_t)LARGEST_TEXT_MIB << 20)
        return error_set(error, "the file unpacks to more than the limit of %d MiB",
                         LARGEST_TEXT_MIB);
    while (length) {
        const char *end = memchr(text, '\n', length);
        size_t part = end ? (size_t)(end - text) : length;

        if (line->length + part > (size_t)LONGEST_LINE_MIB << 20)
            return error_set(error, "line %zu is longer than the limit of %d MiB",
                             splitter->lines + 1, LONGEST_LINE_MIB);
        buf_put(line, text, part);
        if (!end)
            break;
        if (++splitter->lines > MOST_LINES)
            return error_set(error, "the file has more than the limit of %d lines", MOST_LINES);
        if (splitter->visit &&
            splitter->visit(splitter->context, buf_str(line), line->length, error))
            return -EINVAL;
        line->length = 0;
        text += part + 1;
        length -= part + 1;
    }
    return 0;
}

/* A file can be several of gzip's members in a row. */
static int unpack(struct splitter *splitter, const struct buf *file, struct error *error)
{
    z_stream stream = {.next_in = (Bytef *)file->data, .avail_in = (uInt)file->length};
    char piece[PIECE_SIZE];
    int code = Z_OK;
    int err = 0;

    if (inflateInit2(&stream, MAX_WBITS + WITH_GZIP_HEADER) != Z_OK)
        abort(); /* out of memory */
    while (!err && (code != Z_STREAM_END || stream.avail_in)) {
        if (code == Z_STREAM_END)
            inflateReset(&stream);
        stream.next_out = (Bytef *)piece;
        stream.avail_out = sizeof(piece);
        code = inflate(&stream, Z_NO_FLUSH);
        if (code == Z_OK || code == Z_STREAM_END)
            err = split(splitter, piece, sizeof(piece) - stream.avail_out, error);
        else
            err = error_set(error, code == Z_BUF_ERROR ? CUT_SHORT : "the file is damaged");
    }
    inflateEnd(&stream);
    return err;
}

int lines_visit(const struct buf *file, line_visitor *visit, void *context, struct error *error)
{
    struct splitter splitter = {.visit = visit, .context = context};
    bool is_packed = file->length >= 2 && memcmp(file->data, "\x1f\x8b", 2) == 0;
    int err = is_packed ? unpack(&splitter, file, error)
                        : split(&splitter, file->data, file->length, error);

    /* Without any line, the file is for the caller to refuse as something else. */
    if (!err && visit && splitter.lines && splitter.line.length)
        err = error_set(error, CUT_SHORT);
    buf_fini(&splitter.line);
    return err;
}
