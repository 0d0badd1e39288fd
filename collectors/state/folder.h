/* Where the state files are kept, and how this process uses them. */
#pragma once

#include <stdbool.h>

struct state_folder {
    char *path;  /* empty: memory only */
    bool create; /* it was named on purpose; the default is left to the package */
    bool read_only;
};

void state_folder_copy(struct state_folder *copy, const struct state_folder *folder);
void state_folder_fini(struct state_folder *folder);
