/* Who may ask: TLS, client certificates and passwords. */
#pragma once

#include "collectors/base/buf.h"
#include "exporter/http/server.h"
#include "exporter/http/users.h"

#include <microhttpd.h>

/* The contents of the files that the settings name. Empty where they name none. */
struct access {
    struct buf certificate;
    struct buf key;
    struct buf client_authorities;
    struct users *users;
};

/* Reads and checks the files. `access` needs access_fini() afterwards, whatever the result. */
MUST_CHECK int access_load(struct access *access, const struct http_config *config,
                           struct error *error);
void access_fini(struct access *access);
bool access_equals(const struct access *one, const struct access *other);

/* MHD_HTTP_OK, or the status to refuse the request with. */
unsigned access_decide(const struct access *access, struct MHD_Connection *connection);
