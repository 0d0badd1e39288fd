#include "collectors/state/folder.h"

#include "collectors/base/mem.h"

void state_folder_copy(struct state_folder *copy, const struct state_folder *folder)
{
    *copy = *folder;
    copy->path = mem_strdup(folder->path);
}

void state_folder_fini(struct state_folder *folder)
{
    free(folder->path);
}
