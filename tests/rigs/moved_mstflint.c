/* Makes an unpacked mstflint find its register database, whose path is compiled in. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_moved(const char *path, const char *mode)
{
    static const char installed[] = "/usr/share/mstflint/";
    FILE *(*real_open)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen64");
    const char *root = getenv("MSTFLINT_ROOT");
    char moved[PATH_MAX];

    if (!root || strncmp(path, installed, strlen(installed)) != 0)
        return real_open(path, mode);
    snprintf(moved, sizeof moved, "%s%s", root, path);
    return real_open(moved, mode);
}

FILE *fopen(const char *filename, const char *modes)
{
    return open_moved(filename, modes);
}

FILE *fopen64(const char *filename, const char *modes)
{
    return open_moved(filename, modes);
}
