/* What libmicrohttpd hands over of a request, a line each: the path, the query, Accept,
 * Accept-Encoding and NAME:PASSWORD. The rest is a password file. */
#include "collectors/base/mem.h"
#include "exporter/http/negotiate.h"
#include "exporter/http/page.h"
#include "exporter/http/routes.h"
#include "exporter/http/users.h"
#include "tests/fuzz/rig/target.h"
#include "tests/unit/scratch.h"

#include <crypt.h>

static void try_path(const char *path)
{
    const struct http_route *route = http_route_find(path);
    struct reply reply = page_answer(path);

    REQUIRE(!route || !route->open_to_all || strncmp(path, "/-/", 3) == 0);
    REQUIRE(reply.status == MHD_HTTP_NOT_FOUND || (!route && !strstr(path, "..")));
    MHD_destroy_response(reply.response);
}

static int parse_query(char *text, struct link_query *query)
{
    struct error error;
    int err = 0;

    *query = (struct link_query){.limit = 1};
    while (!err && text) {
        char *value = take_piece(&text, "&");
        const char *name = take_piece(&value, "=");

        if (value)
            MHD_http_unescape(value);
        err = link_query_set(query, name, value ? value : "", &error);
    }
    return err;
}

/* `top` sends a query that the daemon must read as it was meant. */
static void try_query(char *text)
{
    struct link_query query;
    struct link_query again;
    struct buf sent = {0};

    if (parse_query(text, &query))
        return;
    REQUIRE(query.limit >= 1 && query.limit <= MOST_LINKS);
    link_query_format(&query, &sent);
    REQUIRE(parse_query(buf_str(&sent), &again) == 0);
    REQUIRE(again.scope == query.scope && again.order == query.order &&
            again.errors_only == query.errors_only && again.limit == query.limit &&
            strcmp(again.filter, query.filter) == 0);
    buf_fini(&sent);
}

/* Nobody is sent what they have not named. */
static void try_headers(const char *accept, const char *encoding)
{
    REQUIRE(negotiate_format(accept) == FORMAT_TEXT || strcasestr(accept, "openmetrics"));
    REQUIRE(!negotiate_gzip(encoding) || strcasestr(encoding, "gzip") || strchr(encoding, '*'));
}

/* Against a file of our own, at the lowest cost: the input's could take seconds. */
static void try_login(char *password)
{
    static struct users *users;
    const char *name = take_piece(&password, ":");
    struct error error;

    if (!users) {
        char *line = mem_format("ann:%s", crypt("secret", crypt_gensalt("$2b$", 4, NULL, 0)));

        REQUIRE_EXPLAINED(users_load(scratch_write("users", line), &users, &error) == 0,
                          error.text);
        free(line);
    }
    if (password)
        REQUIRE((users_check(users, name, password) == LOGIN_OK) ==
                (strcmp(name, "ann") == 0 && strcmp(password, "secret") == 0));
}

static void try_password_file(const char *text)
{
    struct users *users;
    struct error error;

    if (users_load(scratch_write("users", text), &users, &error)) {
        REQUIRE_EXPLAINED(!strstr(error.text, "$2"), error.text);
        return;
    }
    REQUIRE(users_equal(users, users));
    users_free(users);
}

void fuzz(char *input, size_t length)
{
    (void)length;
    try_path(take_piece(&input, "\n"));
    try_query(take_piece(&input, "\n"));

    const char *accept = take_piece(&input, "\n");
    try_headers(accept, take_piece(&input, "\n"));
    try_login(take_piece(&input, "\n"));
    if (input)
        try_password_file(input);
}
