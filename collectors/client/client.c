#include "collectors/client/client.h"

#include "collectors/base/clock.h"
#include "collectors/base/file.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/client/libcurl.h"

#include <assert.h>
#include <stdio.h>
#include <strings.h>

enum {
    CREDENTIALS_LIMIT = 16 * 1024,
    PEM_LIMIT = 1024 * 1024,
    REPLY_HEADER_LIMIT = 64 * 1024,
    POST_REPLY_LIMIT = 1024,
    GET_REPLY_LIMIT = 256 * 1024 * 1024
};

static_assert(sizeof(((struct request *)0)->problem) >= CURL_ERROR_SIZE, "libcurl writes into it");

struct client {
    struct client_config config;
    struct buf credentials;
};

/* libcurl reads them for each connection, but a wrong name should show now. */
static int check_pem_files(const struct client_config *config, struct error *error)
{
    const char *paths[] = {config->ca_file, config->certificate_file, config->key_file};
    int err = 0;

    if (*config->key_file && !*config->certificate_file)
        return error_set(error, "tls-key-file needs tls-cert-file");
    for (size_t i = 0; !err && i < COUNT_OF(paths); i++) {
        struct buf text = {0};

        err = *paths[i] ? file_read_text(paths[i], PEM_LIMIT, &text, error) : 0;
        if (!err && *paths[i] && !strstr(buf_str(&text), "-----BEGIN "))
            err = error_set(error, "%s is not in PEM format", paths[i]);
        explicit_bzero(buf_str(&text), text.length);
        buf_fini(&text);
    }
    return err;
}

int client_read_secret(const char *path, const char *what, struct buf *secret, struct error *error)
{
    int err = file_read_text(path, CREDENTIALS_LIMIT, secret, error);
    const char *line = text_trim(buf_str(secret));

    secret->length = strlen(line);
    memmove(secret->data, line, secret->length + 1);
    if (!err && (!secret->length || strchr(secret->data, '\n')))
        return error_set(error, "%s: expected one line, with %s", path, what);
    return err;
}

int client_new(const struct client_config *config, const char *credentials_file,
               struct client **client, struct error *error)
{
    struct client *made = mem_alloc(1, sizeof(*made));
    int err = check_pem_files(config, error);

    made->config = (struct client_config){
        mem_strdup(config->ca_file), mem_strdup(config->certificate_file),
        mem_strdup(config->key_file), config->timeout_ms, config->trusts_anyone};
    if (!err && *credentials_file)
        err = client_read_secret(credentials_file, "USER:PASSWORD or a bearer token",
                                 &made->credentials, error);
    if (err)
        client_free(made);
    else
        *client = made;
    return err;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    free(client->config.ca_file);
    free(client->config.certificate_file);
    free(client->config.key_file);
    if (client->credentials.data)
        explicit_bzero(client->credentials.data, client->credentials.capacity);
    buf_fini(&client->credentials);
    free(client);
}

bool client_has_password(const struct client *client)
{
    return client->credentials.data && strchr(client->credentials.data, ':');
}

bool client_has_own_authorities(const struct client *client)
{
    return *client->config.ca_file;
}

/* Empty if it has none, or is no URL. The caller frees it. */
static char *url_part(const char *url, CURLUPart which)
{
    CURLU *parsed = curl.url();
    char *part = NULL;

    if (curl.url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK)
        curl.url_get(parsed, which, &part, CURLU_DEFAULT_PORT);

    char *copy = mem_strdup(part ? part : "");
    curl.free(part);
    curl.url_cleanup(parsed);
    return copy;
}

int client_load(struct error *error)
{
    return libcurl_load(error);
}

const char *client_check_url_of(const char *url, const char *scheme, const char *expected)
{
    struct error error;

    if (libcurl_load(&error)) {
        log_error("%s", error.text);
        return "no URL, as libcurl is missing";
    }

    char *given = url_part(url, CURLUPART_SCHEME);
    const char *rest = text_after(given, scheme);
    const char *authority = strstr(url, "://");
    bool has_scheme = authority && rest && (!*rest || strcmp(rest, "s") == 0);

    free(given);
    if (!has_scheme)
        return expected;
    authority += strlen("://");
    return memchr(authority, '@', strcspn(authority, "/?#"))
               ? "a URL without credentials, which belong in a file"
               : NULL;
}

const char *client_check_url(const char *url)
{
    return client_check_url_of(url, "http", "a URL that starts with http:// or https://");
}

char *client_url_with(const char *url, const char *path)
{
    size_t query = strcspn(url, "?#");
    size_t end = query;

    while (end > 0 && url[end - 1] == '/')
        end--;

    bool has_it = end >= strlen(path) && text_after(url + end - strlen(path), path);
    return mem_format("%.*s%s%s", (int)end, url, has_it ? "" : path, url + query);
}

char *client_url_shown(const char *url)
{
    char *host = url_part(url, CURLUPART_HOST);
    char *port = url_part(url, CURLUPART_PORT);
    char *shown = mem_format("%s:%s", host, port);

    free(host);
    free(port);
    return shown;
}

bool client_url_is_loopback(const char *url)
{
    char *host = url_part(url, CURLUPART_HOST);
    bool loopback = strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
                    (text_after(host, "127.") && !host[strspn(host, "0123456789.")]);

    free(host);
    return loopback;
}

/* Returns what makes libcurl give up. */
static size_t refuse_reply(struct request *request, const char *what, size_t limit)
{
    request->too_large = what;
    request->reply_limit = limit;
    return 0;
}

/* Of a POST's reply only the start is of interest; a GET's is of no use in part. */
static size_t take_reply(char *data, size_t size, size_t count, void *context)
{
    struct request *request = context;
    size_t room = request->reply_limit - request->reply.length;

    buf_put(&request->reply, data, MIN(size * count, room));
    if (size * count > room && request->reply_limit == GET_REPLY_LIMIT)
        return refuse_reply(request, "the reply", GET_REPLY_LIMIT);
    return size * count;
}

static size_t take_header(char *line, size_t size, size_t count, void *context)
{
    static const char name[] = "Date:";
    struct request *request = context;
    size_t length = size * count;

    request->header_bytes += length;
    if (request->header_bytes > REPLY_HEADER_LIMIT)
        return refuse_reply(request, "the reply's head", REPLY_HEADER_LIMIT);
    if (length > strlen(name) && strncasecmp(line, name, strlen(name)) == 0) {
        char *date = mem_strndup(line + strlen(name), length - strlen(name));
        time_t seconds = curl.getdate(date, NULL);

        request->date_ms = seconds > 0 ? (uint64_t)seconds * SECOND_MS : 0;
        free(date);
    }
    return length;
}

static void set_security(struct request *request, const struct client *client)
{
    const struct client_config *config = &client->config;
    const char *credentials = client->credentials.data;
    CURL *handle = request->handle;

    curl.easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (config->trusts_anyone) {
        curl.easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 0L);
        curl.easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
        curl.easy_setopt(handle, CURLOPT_PROXY, "");
    } else if (*config->ca_file) {
        curl.easy_setopt(handle, CURLOPT_CAINFO, config->ca_file);
        curl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    if (*config->certificate_file)
        curl.easy_setopt(handle, CURLOPT_SSLCERT, config->certificate_file);
    if (*config->key_file)
        curl.easy_setopt(handle, CURLOPT_SSLKEY, config->key_file);
    if (client_has_password(client)) {
        curl.easy_setopt(handle, CURLOPT_USERPWD, credentials);
    } else if (credentials) {
        curl.easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl.easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, credentials);
    }
}

void request_reset(struct request *request, const struct client *client, const char *url)
{
    if (!request->handle)
        request->handle = curl.easy_init();

    CURL *handle = request->handle;
    if (!handle)
        abort(); /* out of memory */
    request->reply.length = request->header_bytes = request->date_ms = 0;
    request->too_large = NULL;
    request->reply_limit = POST_REPLY_LIMIT;
    *request->problem = '\0';
    curl.easy_reset(handle);
    curl.easy_setopt(handle, CURLOPT_URL, url);
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "ibwatch/" IBWATCH_VERSION);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)client->config.timeout_ms);
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, request->problem);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_reply);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, request);
    curl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl.easy_setopt(handle, CURLOPT_HEADERDATA, request);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Or else a time-out waits for a name server that does not answer. */
    curl.easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (client_url_is_loopback(url))
        curl.easy_setopt(handle, CURLOPT_PROXY, "");
    set_security(request, client);
}

void request_prepare(struct request *request, const struct client *client, const char *url,
                     const char *body)
{
    request_reset(request, client, url);
    if (!body) {
        request->reply_limit = GET_REPLY_LIMIT;
        return;
    }
    if (!request->headers)
        request->headers =
            curl.slist_append(curl.slist_append(NULL, "Content-Type: application/json"), "Expect:");
    curl.easy_setopt(request->handle, CURLOPT_HTTPHEADER, request->headers);
    curl.easy_setopt(request->handle, CURLOPT_COPYPOSTFIELDS, body);
}

void request_fini(struct request *request)
{
    if (request->handle) {
        curl.easy_cleanup(request->handle);
        curl.slist_free_all(request->headers);
        curl.slist_free_all(request->recipients);
        curl.mime_free(request->mime);
    }
    buf_fini(&request->reply);
    *request = (struct request){0};
}

unsigned request_status(struct request *request, int code)
{
    long status = 0;

    request->has_timed_out = code == CURLE_OPERATION_TIMEDOUT;
    if (code != CURLE_OK) {
        if (request->too_large)
            snprintf(request->problem, sizeof(request->problem),
                     "%s is larger than the limit of %zu KiB", request->too_large,
                     request->reply_limit / 1024);
        else if (!*request->problem)
            COPY_TEXT(request->problem, curl.easy_strerror((CURLcode)code));
        return 0;
    }
    curl.easy_getinfo(request->handle, CURLINFO_RESPONSE_CODE, &status);
    snprintf(request->problem, sizeof(request->problem), "HTTP status %ld", status);
    return (unsigned)status;
}

unsigned client_get(const struct client *client, const char *url, struct request *request)
{
    struct error error;

    if (libcurl_load(&error)) {
        COPY_TEXT(request->problem, error.text);
        return 0;
    }
    request_prepare(request, client, url, NULL);
    return request_status(request, (int)curl.easy_perform(request->handle));
}
