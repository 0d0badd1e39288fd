/* Asks a running daemon, for the commands that take --url. */
#pragma once

#include "exporter/config/settings.h"

/* /api/v1/NAME gives an object whose member `list` is an array. */
struct remote_route {
    const char *name;
    const char *list;
};

/* The caller owns the reply. */
MUST_CHECK int remote_get(const struct settings *settings, const char *base,
                          struct remote_route route, const char *query, json_t **reply,
                          struct error *error);

/* The same for a route that does not give JSON. Appends the answer to `body`. */
MUST_CHECK int remote_get_bytes(const struct settings *settings, const char *base, const char *name,
                                const char *query, struct buf *body, struct error *error);
