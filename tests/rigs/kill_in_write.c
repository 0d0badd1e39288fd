/* For LD_PRELOAD: SIGKILL at step $KILL_STEP, counted from 0, of writing the files whose paths hold
 * $KILL_FILE. The steps are half way through each write, before each linkat(), and before and after
 * each rename(). A file without a name has only its folder's path. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_time(const char *path)
{
    static atomic_long steps;
    const char *file = getenv("KILL_FILE");
    const char *step = getenv("KILL_STEP");

    return file && step && strstr(path, file) && steps++ == strtol(step, NULL, 10);
}

static bool is_time_for(int fd)
{
    char link[32];
    char path[PATH_MAX] = "";

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof(path) - 1) > 0 && is_time(path);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite64(int fd, const void *data, size_t length, off_t offset)
{
    if (is_time_for(fd)) {
        syscall(SYS_pwrite64, fd, data, length / 2, offset);
        raise(SIGKILL);
    }
    return syscall(SYS_pwrite64, fd, data, length, offset);
}

ssize_t write(int fd, const void *data, size_t length)
{
    if (is_time_for(fd)) {
        syscall(SYS_write, fd, data, length / 2);
        raise(SIGKILL);
    }
    return syscall(SYS_write, fd, data, length);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    if (is_time(to))
        raise(SIGKILL);
    return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
    if (is_time(to))
        raise(SIGKILL);

    int result = renameat(AT_FDCWD, from, AT_FDCWD, to);
    if (is_time(to))
        raise(SIGKILL);
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
