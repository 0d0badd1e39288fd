/* Saved output of ibnetdiscover, or of `ibwatch topology`, as a declared baseline. */
#pragma once

#include "collectors/base/error.h"
#include "collectors/fabric/sweep/model.h"

/* On success, `*declared` is a model with only a baseline. */
MUST_CHECK int topology_file_load(const char *path, struct model **declared, struct error *error);
