#include "tests/unit/scratch.h"

#include "collectors/base/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[PATH_MAX / 4];

static void insist(bool has_worked, const char *path)
{
    if (has_worked)
        return;
    perror(path);
    abort();
}

void scratch_begin(void)
{
    const char *folder = getenv("TMPDIR");

    snprintf(root, sizeof(root), "%s/ibwatch-XXXXXX", folder && *folder ? folder : "/tmp");
    insist(mkdtemp(root), root);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void scratch_end(void)
{
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    static char path[PATH_MAX / 2];

    if (!*path) {
        snprintf(path, sizeof(path), "%s/XXXXXX", root);
        insist(mkdtemp(path), path);
    }
    return path;
}

const char *scratch_path(const char *name)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", scratch_folder(), name);
    for (char *slash = path + strlen(scratch_folder()); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return path;
}

const char *scratch_write_bytes(const char *name, const void *contents, size_t length)
{
    const char *path = scratch_path(name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    insist(fd >= 0 && file_write_all(fd, contents, length) == 0, path);
    close(fd);
    return path;
}

const char *scratch_write(const char *name, const char *contents)
{
    return scratch_write_bytes(name, contents, strlen(contents));
}
