#include "exporter/http/server.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"
#include "exporter/http/access.h"
#include "exporter/http/gate.h"
#include "exporter/http/listener.h"
#include "exporter/http/page.h"
#include "exporter/http/routes.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_ADDRESSES = 8,
    REQUEST_LIMIT = 32 * 1024,
    THREAD_STACK = 512 * 1024,
    /* Connections that the guard has cut still count for libmicrohttpd until their threads end. */
    CLOSING_CONNECTIONS = 256,
    RELOAD_DRAIN_MS = 10000,
    EXIT_DRAIN_MS = 1000,
};

struct listener {
    char *address;
    int fd;
    struct MHD_Daemon *daemon;
};

/* All that a reload replaces. */
struct generation {
    struct site *site;
    struct access access;
    struct listener listeners[MAX_ADDRESSES];
    size_t count;
    uint64_t max_connections;
    atomic_uint requests; /* under way */
};

struct http_server {
    struct site site;
    struct generation *current;
};

static struct guarded *guarded_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **guarded,
                          enum MHD_ConnectionNotificationCode event)
{
    const struct generation *generation = context;

    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

        *guarded = guard_admit(generation->site->guard, fd);
    } else if (*guarded) {
        guard_leave(*guarded);
    }
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **request,
                           enum MHD_RequestTerminationCode reason)
{
    struct generation *generation = context;

    (void)reason;
    if (*request)
        generation->requests--;
    *request = NULL;
    guard_enter_phase(guarded_of(connection), PHASE_NEXT_REQUEST);
}

/* These are about single clients, and anyone can provoke them. */
static void on_log(void *context, const char *format, va_list arguments)
{
    char text[256];

    (void)context;
    vsnprintf(text, sizeof(text), format, arguments);
    log_debug("http: %s", text);
}

static struct reply deny(unsigned status)
{
    if (status == MHD_HTTP_FORBIDDEN)
        return reply_text(status, "a client certificate from a trusted authority is needed\n");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS)
        return reply_text(status, "too many passwords are being checked\n");
    return reply_with_header(reply_text(status, "a user name and password are needed\n"),
                             MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Basic realm=\"ibwatch\"");
}

static struct reply answer(struct generation *generation, struct MHD_Connection *connection,
                           const char *path)
{
    const struct http_route *route = http_route_find(path);
    unsigned status =
        route && route->open_to_all ? MHD_HTTP_OK : access_decide(&generation->access, connection);

    if (status != MHD_HTTP_OK) {
        generation->site->denied_requests++;
        return deny(status);
    }
    if (route && generation->site->bundle && !route->serves_bundle)
        return reply_text(MHD_HTTP_NOT_FOUND,
                          "only a running agent has this, and this is a bundle\n");
    return route ? route->answer(generation->site, connection) : page_answer(path);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply)
{
    if (!reply.response)
        return MHD_NO;

    enum MHD_Result result = MHD_queue_response(connection, reply.status, reply.response);
    MHD_destroy_response(reply.response);
    guard_enter_phase(guarded_of(connection), reply.is_large ? PHASE_SENDING_LARGE : PHASE_SENDING);
    return result;
}

static bool has_body(struct MHD_Connection *connection)
{
    const char *length = request_header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);

    return (length && strcmp(length, "0") != 0) ||
           request_header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

/* An answer on the first call closes the connection, so only refusals are given there. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body,
                                  size_t *body_size, // NOLINT(readability-non-const-parameter)
                                  void **request)
{
    struct generation *generation = context;

    (void)version, (void)body, (void)body_size;
    if (*request) {
        guard_enter_phase(guarded_of(connection), PHASE_WORKING);
        return send_reply(connection, answer(generation, connection, path));
    }
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return send_reply(connection,
                          reply_with_header(reply_text(MHD_HTTP_METHOD_NOT_ALLOWED,
                                                       "only GET and HEAD are allowed\n"),
                                            MHD_HTTP_HEADER_ALLOW, "GET, HEAD"));
    if (has_body(connection))
        return send_reply(connection,
                          reply_text(MHD_HTTP_BAD_REQUEST, "a request cannot have a body\n"));
    *request = generation;
    generation->requests++;
    return MHD_YES;
}

static struct MHD_Daemon *start_daemon(struct generation *generation, int fd)
{
    const struct access *access = &generation->access;
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     MHD_USE_ERROR_LOG;
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, access->certificate.data},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, access->key.data},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {access->client_authorities.length ? MHD_OPTION_HTTPS_MEM_TRUST : MHD_OPTION_END, 0,
         access->client_authorities.data},
        {MHD_OPTION_END, 0, NULL},
    };
    sigset_t signals;

    if (access->certificate.length)
        flags |= MHD_USE_TLS;
    else
        tls[0].option = MHD_OPTION_END;

    thread_block_signals(&signals);
    /* clang-format off */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, generation,
        MHD_OPTION_EXTERNAL_LOGGER, on_log, NULL,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(generation->max_connections + CLOSING_CONNECTIONS),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_LIMIT,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, generation,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, generation,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    return daemon;
}

/* Lets the requests that are under way finish, within reason. A client that has only just
 * connected counts too, as it would not try again. */
static void drain(struct generation *generation, uint64_t drain_ms)
{
    const struct site *site = generation->site;
    bool was_serving = false;

    for (size_t i = 0; i < generation->count; i++) {
        if (generation->listeners[i].daemon) {
            MHD_quiesce_daemon(generation->listeners[i].daemon);
            was_serving = true;
        }
    }

    uint64_t closed_ms = clock_now_ms();
    uint64_t deadline_ms = closed_ms + drain_ms;
    while (was_serving && clock_now_ms() < deadline_ms &&
           (guard_awaits_first_request(site->guard, closed_ms) || generation->requests > 0)) {
        if (site->agent && runner_is_interrupted(site->agent->runner))
            deadline_ms = MIN(deadline_ms, clock_now_ms() + EXIT_DRAIN_MS);
        clock_sleep_ms(10);
    }
}

static void free_generation(struct generation *generation, uint64_t drain_ms)
{
    if (!generation)
        return;
    drain(generation, drain_ms);
    for (size_t i = 0; i < generation->count; i++) {
        if (generation->listeners[i].daemon)
            MHD_stop_daemon(generation->listeners[i].daemon);
        close(generation->listeners[i].fd);
        free(generation->listeners[i].address);
    }
    access_fini(&generation->access);
    free(generation);
}

static const struct listener *find_listener(const struct generation *generation,
                                            const char *address)
{
    for (size_t i = 0; generation && i < generation->count; i++)
        if (listen_addresses_equal(generation->listeners[i].address, address))
            return &generation->listeners[i];
    return NULL;
}

static int add_listener(struct generation *next, const struct generation *current,
                        const char *address, struct error *error)
{
    const struct listener *kept = find_listener(current, address);

    if (find_listener(next, address))
        return 0;

    int fd = kept ? fcntl(kept->fd, F_DUPFD_CLOEXEC, 0) : listener_open(address, error);
    if (fd == -EADDRINUSE && current)
        return error_set(error,
                         "%s (restart ibwatch to move to another address with the same port)",
                         error->text);
    if (fd < 0)
        return kept ? error_set(error, "cannot keep listening on %s: %s", address, strerror(errno))
                    : fd;
    next->listeners[next->count++] = (struct listener){mem_strdup(address), fd, NULL};
    return 0;
}

static int load_access(struct access *access, const struct http_config *config, struct error *error)
{
    int err = access_load(access, config, error);

    if (!err && config->addresses.count > MAX_ADDRESSES)
        err = error_set(error, "web.listen-address: more than the limit of %d addresses",
                        MAX_ADDRESSES);
    return err;
}

int http_config_check(const struct http_config *config, struct error *error)
{
    struct access access;
    int err = load_access(&access, config, error);

    access_fini(&access);
    return err;
}

static void announce(const struct generation *next, const struct generation *current)
{
    bool tls = next->access.certificate.length > 0;
    bool same_scheme = current && tls == (current->access.certificate.length > 0);

    for (size_t i = 0; i < next->count; i++)
        if (!same_scheme || !find_listener(current, next->listeners[i].address))
            log_info("serving %1$s://%2$s/metrics, and the status page at %1$s://%2$s/",
                     tls ? "https" : "http", listener_name(next->listeners[i].fd).text);
}

static bool is_same(const struct generation *next, const struct generation *current)
{
    bool same = current && next->count == current->count &&
                next->max_connections == current->max_connections &&
                access_equals(&next->access, &current->access);

    for (size_t i = 0; same && i < next->count; i++)
        same = find_listener(current, next->listeners[i].address) != NULL;
    return same;
}

int http_server_configure(struct http_server *server, const struct http_config *config,
                          struct error *error)
{
    struct generation *next = mem_alloc(1, sizeof(*next));
    int err = load_access(&next->access, config, error);

    next->site = &server->site;
    next->max_connections = config->max_connections;
    for (size_t i = 0; !err && i < config->addresses.count; i++)
        err = add_listener(next, server->current, config->addresses.items[i].text, error);
    if (!err) {
        guard_set_limits(server->site.guard, config->max_connections, config->request_timeout_ms);
        pthread_mutex_lock(&server->site.explain_lock);
        server->site.explain = config->explain;
        pthread_mutex_unlock(&server->site.explain_lock);
    }

    /* Restarting the server would close the connections that are between requests. */
    bool unchanged = !err && is_same(next, server->current);
    for (size_t i = 0; !err && !unchanged && i < next->count; i++) {
        struct listener *listener = &next->listeners[i];

        listener->daemon = start_daemon(next, listener->fd);
        if (!listener->daemon)
            err = error_set(error, "cannot start the HTTP server on %s", listener->address);
    }
    if (err || unchanged) {
        free_generation(next, EXIT_DRAIN_MS);
        return err;
    }
    announce(next, server->current);
    free_generation(server->current, RELOAD_DRAIN_MS);
    server->current = next;
    return 0;
}

struct http_server *http_server_new(struct agent *agent, struct bundle *bundle)
{
    struct guard *guard = guard_new();

    if (!guard)
        return NULL;

    struct http_server *server = mem_alloc(1, sizeof(*server));
    server->site.agent = agent;
    server->site.bundle = bundle;
    server->site.guard = guard;
    server->site.gzip = gzip_new();
    server->site.traces = gate_new();
    server->site.inquiries = gate_new();
    pthread_mutex_init(&server->site.explain_lock, NULL);
    server->site.process.started_wall_ms = clock_wall_ms();
    return server;
}

void http_server_free(struct http_server *server)
{
    if (!server)
        return;
    free_generation(server->current, EXIT_DRAIN_MS);
    guard_free(server->site.guard);
    gzip_free(server->site.gzip);
    gate_free(server->site.traces);
    gate_free(server->site.inquiries);
    pthread_mutex_destroy(&server->site.explain_lock);
    free(server);
}
