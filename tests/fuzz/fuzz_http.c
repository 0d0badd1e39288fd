/* The bytes of a connection, through libmicrohttpd to the check of the login and to the routes that
 * a bundle has. After form feeds come a certificate, a key and the clients' authorities. */
#include "collectors/base/mem.h"
#include "exporter/bundle/bundle.h"
#include "exporter/http/access.h"
#include "exporter/http/routes.h"
#include "tests/fuzz/rig/target.h"
#include "tests/unit/scratch.h"

#include <crypt.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TURNS = 8, ROOM = 64 * 1024 };

#define RIGHT_LOGIN "YW5uOnNlY3Jld" /* ann:secret, as far as no padding changes it */

static struct access with_users;
static struct site site;
static struct MHD_Daemon *server;
static bool knows_password;

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body,
                                  size_t *body_size, // NOLINT(readability-non-const-parameter)
                                  void **request)
{
    const struct access with_authorities = {.client_authorities.length = 1};
    const struct http_route *route = http_route_find(path);
    unsigned status = access_decide(&with_users, connection);

    (void)context, (void)method, (void)version, (void)body, (void)body_size, (void)request;
    REQUIRE(status == MHD_HTTP_UNAUTHORIZED || (status == MHD_HTTP_OK && knows_password));
    REQUIRE(access_decide(&with_authorities, connection) == MHD_HTTP_FORBIDDEN);
    if (!route || !route->serves_bundle)
        return MHD_NO;

    struct reply reply = route->answer(&site, connection);
    REQUIRE(reply.response && reply.status < MHD_HTTP_INTERNAL_SERVER_ERROR);

    enum MHD_Result result = MHD_queue_response(connection, reply.status, reply.response);
    MHD_destroy_response(reply.response);
    return result;
}

static void begin(void)
{
    char *line = mem_format("ann:%s", crypt("secret", crypt_gensalt("$2b$", 4, NULL, 0)));
    struct error error;

    REQUIRE_EXPLAINED(users_load(scratch_write("users", line), &with_users.users, &error) == 0 &&
                          bundle_load(SERVED_BUNDLE, &site.bundle, &error) == 0,
                      error.text);
    free(line);
    site.guard = guard_new();
    site.gzip = gzip_new();
    server =
        MHD_start_daemon(MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, on_request, NULL, MHD_OPTION_END);
    REQUIRE(site.guard && server);
}

static void try_connection(const char *bytes, size_t length)
{
    const struct sockaddr address = {.sa_family = AF_UNIX};
    static char answer[ROOM];
    int ends[2];

    knows_password = memmem(bytes, length, RIGHT_LOGIN, strlen(RIGHT_LOGIN));
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    REQUIRE(write(ends[0], bytes, length) >= 0);
    REQUIRE(MHD_add_connection(server, ends[1], &address, sizeof(address)) == MHD_YES);
    for (unsigned turn = 0; turn < TURNS; turn++)
        if (MHD_run(server) != MHD_YES || read(ends[0], answer, sizeof(answer)) == 0)
            break;
    close(ends[0]);
    while (MHD_get_daemon_info(server, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections)
        MHD_run(server);
}

static void try_pem_files(char *input)
{
    static const char *const names[] = {"certificate", "key", "authorities"};
    char *paths[COUNT_OF(names)];
    struct access access;
    struct error error;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = take_piece(&input, "\f");

        paths[i] = mem_strdup(*text ? scratch_write(names[i], text) : "");
    }

    const struct http_config config = {.certificate_file = paths[0],
                                       .key_file = paths[1],
                                       .client_ca_file = paths[2],
                                       .users_file = ""};
    if (access_load(&access, &config, &error))
        REQUIRE_EXPLAINED(!strstr(error.text, "BEGIN"), error.text);
    else
        REQUIRE(access_equals(&access, &access) && !access_equals(&access, &with_users));
    access_fini(&access);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        free(paths[i]);
}

void fuzz(char *input, size_t length)
{
    char *files = memchr(input, '\f', length);

    if (!server)
        begin();
    try_connection(input, files ? (size_t)(files - input) : length);
    if (files)
        try_pem_files(files + 1);
}
