#include "collectors/state/claim.h"

#include "collectors/base/mem.h"
#include "collectors/state/disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void claim_fini(struct claim *claim)
{
    if (claim->is_open)
        close(claim->fd);
    *claim = (struct claim){0};
}

static void open_lock(struct claim *claim, const char *folder)
{
    const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    char *path = mem_format("%s/agent.lock", folder);

    claim->fd = open(path, flags | O_RDWR | O_CREAT | O_EXCL, 0644);
    if (claim->fd >= 0)
        disk_give_to_folders_owner(folder, path);
    else
        claim->fd = open(path, flags | O_RDWR);
    /* A daemon that may not write must still leave the owner's alerts alone. */
    if (claim->fd < 0)
        claim->fd = open(path, flags | O_RDONLY);
    claim->is_open = claim->fd >= 0;
    free(path);
}

/* Whoever can read the file can take a lock for reading, so only one for writing counts. */
static bool is_held_by_another(int fd)
{
    struct flock other = {.l_type = F_RDLCK};

    return fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 &&
           fcntl(fd, F_GETLK, &other) == 0 && other.l_type == F_WRLCK;
}

bool claim_renew(struct claim *claim, const char *folder, bool creates_folder)
{
    struct stat status;

    if (claim->is_refused || !*folder)
        return !claim->is_refused;
    if (claim->is_open && (fstat(claim->fd, &status) != 0 || !status.st_nlink))
        claim_fini(claim);
    if (!claim->is_open && creates_folder)
        mkdir(folder, 0755);
    if (!claim->is_open)
        open_lock(claim, folder);
    claim->is_refused = claim->is_open && is_held_by_another(claim->fd);
    return !claim->is_refused;
}
