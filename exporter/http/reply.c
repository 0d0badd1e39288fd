#include "exporter/http/reply.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"

enum {
    WHOLE_BODY_LIMIT = 256 * 1024, /* a longer one is streamed */
    STREAM_PIECE = 32 * 1024,
};

static struct reply reply_with(unsigned status, struct MHD_Response *response, const char *type)
{
    if (response) {
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    }
    return (struct reply){.status = status, .response = response};
}

/* Takes over the buffer. */
static struct reply reply_taking(struct buf *body, const char *type)
{
    struct reply reply = reply_with(
        MHD_HTTP_OK,
        MHD_create_response_from_buffer(body->length, buf_str(body), MHD_RESPMEM_MUST_FREE), type);

    reply.is_large = body->length > WHOLE_BODY_LIMIT;
    if (!reply.response)
        buf_fini(body);
    return reply;
}

struct reply reply_text(unsigned status, const char *text)
{
    return reply_with(
        status, MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY),
        "text/plain; charset=utf-8");
}

struct reply reply_with_line(unsigned status, const char *text)
{
    struct buf line = {0};

    text_put_printable(&line, text);
    buf_put_char(&line, '\n');

    struct reply reply = reply_text(status, buf_str(&line));
    buf_fini(&line);
    return reply;
}

struct stream {
    struct text_source *source;
    struct buf piece;
    size_t sent;
};

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
    struct stream *stream = context;

    (void)position;
    if (stream->sent == stream->piece.length) {
        stream->sent = stream->piece.length = 0;
        stream->source->write(stream->source, &stream->piece, STREAM_PIECE);
    }

    size_t length = MIN(room, stream->piece.length - stream->sent);
    if (length == 0)
        return MHD_CONTENT_READER_END_OF_STREAM;
    memcpy(out, stream->piece.data + stream->sent, length);
    stream->sent += length;
    return (ssize_t)length;
}

static void free_stream(void *context)
{
    struct stream *stream = context;

    stream->source->free(stream->source);
    buf_fini(&stream->piece);
    free(stream);
}

struct reply reply_stream(struct text_source *source, uint64_t length, const char *type)
{
    struct buf start = {0};

    if (!source->write(source, &start, WHOLE_BODY_LIMIT)) {
        source->free(source);
        return reply_taking(&start, type);
    }

    struct stream *stream = mem_alloc(1, sizeof(*stream));
    *stream = (struct stream){.source = source, .piece = start};

    struct reply reply = reply_with(
        MHD_HTTP_OK,
        MHD_create_response_from_callback(length, STREAM_PIECE, read_stream, stream, free_stream),
        type);
    if (!reply.response)
        free_stream(stream);
    reply.is_large = true;
    return reply;
}

struct reply reply_static(const void *data, size_t length, const char *type)
{
    return reply_with(MHD_HTTP_OK,
                      MHD_create_response_from_buffer(length, (void *)data, MHD_RESPMEM_PERSISTENT),
                      type);
}

struct reply reply_json(json_t *body)
{
    struct buf text = {0};

    json_put(&text, body);
    buf_put_char(&text, '\n');
    return reply_taking(&text, "application/json");
}

struct reply reply_with_header(struct reply reply, const char *name, const char *value)
{
    if (reply.response)
        MHD_add_response_header(reply.response, name, value);
    return reply;
}

const char *request_header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}
