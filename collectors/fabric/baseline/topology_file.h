/* Saved output of ibnetdiscover, or of `ibwatch topology`, as a declared baseline. */
#pragma once

#include "collectors/base/error.h"

struct model;

/* On success, `*declared` is a model with only a baseline. */
MUST_CHECK int topology_file_load(const char *path, struct model **declared, struct error *error);
void topology_file_free(struct model *declared);
