/* --scope, for the commands that otherwise take both this host and the fabric. */
#pragma once

#include "alerts/subjects.h"
#include "collectors/base/error.h"

/* `option` is NULL if it was not given. */
MUST_CHECK int scope_read(const char *option, bool takes[SCOPE_FLEET], struct error *error);
