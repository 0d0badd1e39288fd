/* Slurm's JSON Web Token. It is a secret: no message may quote it. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"

/* Zeroed is no token. */
struct token {
    struct buf secret;
    char user[256];     /* empty if the token does not say */
    uint64_t expiry_ms; /* by the wall clock; 0 if the token does not say */
};

/* The file holds the token, alone or as `scontrol token` prints it. token_fini() follows either
 * way. */
MUST_CHECK int token_read(const char *path, struct token *token, struct error *error);
void token_fini(struct token *token);
