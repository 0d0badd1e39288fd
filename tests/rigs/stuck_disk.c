/* For LD_PRELOAD: a disk that hangs. While the file $STUCK_DISK/CALL exists, that call blocks on
 * any path with "/state/" in it, and leaves the file $STUCK_DISK/CALL.blocked as a sign. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLL_US = 5000 };

static void block(const char *call, const char *path)
{
    const char *folder = getenv("STUCK_DISK");
    char gate[PATH_MAX];
    char sign[PATH_MAX];

    if (!folder || !strstr(path, "/state/"))
        return;
    snprintf(gate, sizeof(gate), "%s/%s", folder, call);
    snprintf(sign, sizeof(sign), "%s/%s.blocked", folder, call);
    while (faccessat(AT_FDCWD, gate, F_OK, 0) == 0) {
        mknod(sign, S_IFREG | 0600, 0);
        usleep(POLL_US);
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int stat(const char *path, struct stat *status)
{
    block("stat", path);
    return fstatat(AT_FDCWD, path, status, 0);
}

int access(const char *path, int mode)
{
    block("stat", path);
    return faccessat(AT_FDCWD, path, mode, 0);
}

int rename(const char *from, const char *to)
{
    block("rename", to);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
