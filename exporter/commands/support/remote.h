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

/* Appends the agent's bundle to `file`, with the events since that time. */
MUST_CHECK int remote_get_bundle(const struct settings *settings, const char *base,
                                 uint64_t since_ms, struct buf *file, struct error *error);
