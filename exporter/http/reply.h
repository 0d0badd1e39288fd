/* Responses for libmicrohttpd, from what the routes have. */
#pragma once

#include "exporter/text_source.h"

#include <jansson.h>
#include <microhttpd.h>

struct reply {
    unsigned status;
    struct MHD_Response *response; /* NULL if it could not be made */
    bool is_large;                 /* so that a slow reader would pin much memory */
};

struct reply reply_text(unsigned status, const char *text);

/* Untrusted text, as one printable line. */
struct reply reply_with_line(unsigned status, const char *text);

/* Bytes that outlive the server. */
struct reply reply_static(const void *data, size_t length, const char *type);

/* Both take over their body. `length` may be MHD_SIZE_UNKNOWN. */
struct reply reply_json(json_t *body);
struct reply reply_stream(struct text_source *source, uint64_t length, const char *type);

struct reply reply_with_header(struct reply reply, const char *name, const char *value);

/* NULL if the request has none. */
const char *request_header(struct MHD_Connection *connection, const char *name);
