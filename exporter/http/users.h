/* The users of a password file. Any thread may check a password. */
#pragma once

#include "collectors/base/error.h"

#include <stdbool.h>

struct users;

enum login { LOGIN_OK, LOGIN_WRONG, LOGIN_TOO_MANY };

/* Lines of name:hash with bcrypt hashes. An error never quotes a hash. */
MUST_CHECK int users_load(const char *path, struct users **users, struct error *error);
void users_free(struct users *users);

/* Either may be NULL. */
bool users_equal(const struct users *one, const struct users *other);

/* bcrypt is slow on purpose, so checks take turns, only a few may wait, and a success is
 * remembered. */
enum login users_check(struct users *users, const char *name, const char *password);
