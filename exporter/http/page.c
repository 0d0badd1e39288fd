#include "exporter/http/page.h"

#include "collectors/base/text.h"

/* Names from the fabric are untrusted, so nothing inline may run and no markup be made from text.
 */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src "        \
    "'self'; "                                                                                     \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for "      \
    "'script'"

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strstr(name, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

struct reply page_answer(const char *path)
{
    const char *name = strcmp(path, "/") == 0 ? "index.html" : text_after(path, "/page/");

    for (const struct page_file *file = page_files; name && file->name; file++) {
        if (strcmp(name, file->name) != 0)
            continue;

        struct reply reply = reply_static(file->data, file->length, type_of(name));
        reply = reply_with_header(reply, "Content-Security-Policy", POLICY);
        return reply_with_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    }
    return reply_text(MHD_HTTP_NOT_FOUND, "not found; the metrics are at /metrics\n");
}
