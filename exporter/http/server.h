/* The HTTP server, with a thread for each connection, so that a scrape that waits for a device
 * holds up nobody else. For one thread to control. */
#pragma once

#include "collectors/base/error.h"
#include "collectors/base/names.h"
#include "exporter/explain/config.h"

struct agent;
struct bundle;
struct http_server;

struct http_config {
    struct names addresses;
    char *certificate_file;
    char *key_file;
    char *client_ca_file;
    char *users_file;
    uint64_t max_connections;
    uint64_t request_timeout_ms;
    struct explain_config explain; /* follows from other settings */
};

/* Reads the files that the settings name, without starting anything. */
MUST_CHECK int http_config_check(const struct http_config *config, struct error *error);

/* Serves either the agent or the bundle. It listens nowhere until it is configured. NULL if a
 * thread cannot start. */
struct http_server *http_server_new(struct agent *agent, struct bundle *bundle);
void http_server_free(struct http_server *server);

/* Reads the files and starts to serve with these settings. Sockets that stay are kept open
 * throughout. On an error, it goes on as before. */
MUST_CHECK int http_server_configure(struct http_server *server, const struct http_config *config,
                                     struct error *error);
