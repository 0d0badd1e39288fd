#include "collectors/state/folder.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/state/errand.h"

#include <unistd.h>

void state_folder_copy(struct state_folder *copy, const struct state_folder *folder)
{
    *copy = *folder;
    copy->path = mem_strdup(folder->path);
}

void state_folder_fini(struct state_folder *folder)
{
    free(folder->path);
}

/* Empties the path unless there is such a file. */
static void look_for(void *path)
{
    if (access(path, F_OK) != 0)
        *(char *)path = '\0';
}

bool state_folder_may_hold(const char *path, const char *name)
{
    if (!*path)
        return false;

    char *file = mem_format("%s/%s", path, name);
    struct errand *errand = errand_new("ibwatch-state", look_for, free, file);

    errand_start(errand);
    bool may_hold = !errand_wait(errand, clock_now_ms() + STATE_HANG_S * SECOND_MS) || *file;
    errand_free(errand);
    return may_hold;
}
