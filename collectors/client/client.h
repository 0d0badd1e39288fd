/* Requests on libcurl: those of HTTP, and what mail has in common with them. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"

#include <stdatomic.h>
#include <stdbool.h>

struct client_config {
    char *ca_file;
    char *certificate_file;
    char *key_file;
    uint64_t timeout_ms;
    bool trusts_anyone; /* only `probe` does */
};

/* The settings, with the credentials read. */
struct client;

/* `credentials_file` may be empty. An error never quotes it. */
MUST_CHECK int client_new(const struct client_config *config, const char *credentials_file,
                          struct client **client, struct error *error);
void client_free(struct client *client);

bool client_has_password(const struct client *client);
bool client_has_own_authorities(const struct client *client);

/* Reads a file of one line. The error says that `what` was expected, and never quotes the file. */
MUST_CHECK int client_read_secret(const char *path, const char *what, struct buf *secret,
                                  struct error *error);

/* For a request without a URL to check. */
MUST_CHECK int client_load(struct error *error);

/* NULL for a good URL, or else what is expected. This loads libcurl, so all below but client_get()
 * is only for a URL that has passed. */
const char *client_check_url(const char *url);

/* The same for another scheme, with or without a final s. */
const char *client_check_url_of(const char *url, const char *scheme, const char *expected);

bool client_url_is_loopback(const char *url);

/* The URL with `path` after its own, unless it ends so already. The caller frees it. */
char *client_url_with(const char *url, const char *path);

/* Host and port, which is all that may be shown: a path can hold a secret. The caller frees it. */
char *client_url_shown(const char *url);

/* A request that its owner hands to a multi handle, or that client_get() performs. */
struct request {
    void *handle;
    struct curl_slist *headers;
    struct buf reply;
    size_t reply_limit;
    const char *too_large; /* the part of the reply that went past reply_limit, or NULL */
    bool has_timed_out;
    size_t header_bytes;
    uint64_t date_ms; /* the reply's Date, since 1970; 0 if it has none */
    char problem[256];

    /* Of a mail. */
    struct curl_slist *recipients;
    struct curl_mime *mime;
    unsigned mail_status; /* the reply to its text; 0 if it did not get that far */
};

/* Sets what every protocol needs: the URL, the time-out, TLS and the credentials. */
void request_reset(struct request *request, const struct client *client, const char *url);

/* With a `body`, a POST of that JSON. Zeroed or used before, `request` keeps its connection. */
void request_prepare(struct request *request, const struct client *client, const char *url,
                     const char *body);
void request_fini(struct request *request);

/* After the transfer, with libcurl's code: the HTTP status, or 0. Unless it is 2xx, `problem` says
 * what went wrong. */
unsigned request_status(struct request *request, int code);

/* Blocks. Returns as request_status(). */
unsigned client_get(const struct client *client, const char *url, struct request *request);

/* After request_reset(): the request goes to a unix socket, whatever the URL's host. */
void request_use_socket(struct request *request, const char *path);

/* For each request_stream() until request_fini(). No redirect is followed and no proxy is used, so
 * the header goes only to the URL's host. */
void request_add_header(struct request *request, const char *name, const char *value);

struct reply_reader {
    bool (*take)(void *context, const char *data, size_t length); /* false if it wants no more */
    void *context;
    size_t limit;
    const atomic_bool *cancelled;
};

/* After request_reset(): a GET whose reply is not kept, but given to the reader as it arrives.
 * Blocks until the end or until it is cancelled, and returns as request_status(). */
unsigned request_stream(struct request *request, struct reply_reader reader);
