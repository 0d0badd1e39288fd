/* For LD_PRELOAD: a disk that hangs. While the file $STUCK_DISK/CALL exists, that call blocks on
 * any path with "/state/" in it, and leaves the file $STUCK_DISK/CALL.blocked as a sign. While
 * $STUCK_DISK/full exists, SQLite's writes there find no space. While $STUCK_DISK/cold exists, each
 * thread's first call there is slow. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POLL_US = 5000, SPIN_UP_US = 300000 };

static void spin_up(const char *folder)
{
    static _Thread_local bool is_warm;
    char cold[PATH_MAX];

    snprintf(cold, sizeof(cold), "%s/cold", folder);
    if (!is_warm && faccessat(AT_FDCWD, cold, F_OK, 0) == 0)
        usleep(SPIN_UP_US);
    is_warm = true;
}

static void block(const char *call, const char *path)
{
    const char *folder = getenv("STUCK_DISK");
    char gate[PATH_MAX];
    char sign[PATH_MAX];

    if (!folder || !strstr(path, "/state/"))
        return;
    spin_up(folder);
    snprintf(gate, sizeof(gate), "%s/%s", folder, call);
    snprintf(sign, sizeof(sign), "%s/%s.blocked", folder, call);
    while (faccessat(AT_FDCWD, gate, F_OK, 0) == 0) {
        mknod(sign, S_IFREG | 0600, 0);
        usleep(POLL_US);
    }
}

static void path_of(int fd, char path[PATH_MAX])
{
    char link[32];

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);

    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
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

ssize_t pread64(int fd, void *data, size_t length, off_t offset)
{
    char path[PATH_MAX];

    path_of(fd, path);
    block("pread", path);
    return syscall(SYS_pread64, fd, data, length, offset);
}

ssize_t pwrite64(int fd, const void *data, size_t length, off_t offset)
{
    char name[PATH_MAX];
    char path[PATH_MAX];

    path_of(fd, path);
    block("pwrite", path);
    snprintf(name, sizeof(name), "%s/full", getenv("STUCK_DISK"));
    if (strstr(path, "/state/") && faccessat(AT_FDCWD, name, F_OK, 0) == 0) {
        errno = ENOSPC;
        return -1;
    }
    return syscall(SYS_pwrite64, fd, data, length, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
