/* The file in fabric.topology: saved output of ibnetdiscover or of `ibwatch topology`, or a cabling
 * plan. */
#pragma once

#include "collectors/base/error.h"

/* At most one member is set. */
struct topology_file {
    struct model *declared; /* with only a baseline */
    struct cabling_plan *cabling;
};

MUST_CHECK int topology_file_load(const char *path, struct topology_file *file,
                                  struct error *error);
void topology_file_fini(struct topology_file *file);
