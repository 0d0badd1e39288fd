/* Requests whose replies are too large to hold, and too slow to wait for at the exit. */
#include "collectors/base/mem.h"
#include "collectors/client/client.h"
#include "collectors/client/libcurl.h"

enum { CANCEL_POLL_MS = 50 };

struct stream {
    struct request *request;
    struct reply_reader reader;
    size_t length;
    bool has_had_enough;
};

void request_use_socket(struct request *request, const char *path)
{
    curl.easy_setopt(request->handle, CURLOPT_UNIX_SOCKET_PATH, path);
}

void request_add_header(struct request *request, const char *name, const char *value)
{
    char *line = mem_format("%s: %s", name, value);

    request->headers = curl.slist_append(request->headers, line);
    explicit_bzero(line, strlen(line));
    free(line);
}

static size_t pass_on(char *data, size_t size, size_t count, void *context)
{
    struct stream *stream = context;

    stream->length += size * count;
    if (stream->length > stream->reader.limit) {
        stream->request->too_large = "the reply";
        stream->request->reply_limit = stream->reader.limit;
        return 0;
    }
    stream->has_had_enough = !stream->reader.take(stream->reader.context, data, size * count);
    return stream->has_had_enough ? 0 : size * count;
}

static CURLcode perform(CURL *handle, const atomic_bool *cancelled)
{
    CURLM *multi = curl.multi_init();
    int count;

    if (!multi)
        abort(); /* out of memory */
    curl.multi_add_handle(multi, handle);
    while (!*cancelled && curl.multi_perform(multi, &count) == CURLM_OK && count)
        curl.multi_poll(multi, NULL, 0, CANCEL_POLL_MS, NULL);

    const CURLMsg *message = curl.multi_info_read(multi, &count);
    CURLcode code = message ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl.multi_remove_handle(multi, handle);
    curl.multi_cleanup(multi);
    return code;
}

unsigned request_stream(struct request *request, struct reply_reader reader)
{
    struct stream stream = {.request = request, .reader = reader};

    curl.easy_setopt(request->handle, CURLOPT_PROXY, "");
    curl.easy_setopt(request->handle, CURLOPT_HTTPHEADER, request->headers);
    curl.easy_setopt(request->handle, CURLOPT_WRITEFUNCTION, pass_on);
    curl.easy_setopt(request->handle, CURLOPT_WRITEDATA, &stream);

    CURLcode code = perform(request->handle, reader.cancelled);
    return request_status(request, stream.has_had_enough ? CURLE_OK : (int)code);
}
