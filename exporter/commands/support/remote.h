/* Asks a running daemon, for the commands that take --url. */
#pragma once

#include "exporter/config/settings.h"

/* Gets /api/v1/LIST?QUERY, an object whose member of that name is an array. The caller owns it. */
MUST_CHECK int remote_get(const struct settings *settings, const char *base, const char *list,
                          const char *query, json_t **reply, struct error *error);
