#include "collectors/base/names.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdarg.h>

enum { MAX_FOLDER_ENTRIES = 65536 };

void names_fini(struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i].text);
    free(names->items);
    *names = (struct names){0};
}

void names_add(struct names *names, const char *text, uint64_t inode)
{
    names->items = mem_grow(names->items, &names->capacity, names->count + 1, sizeof(struct name));
    names->items[names->count++] = (struct name){mem_strdup(text), inode};
}

void names_add_format(struct names *names, const char *format, ...)
{
    va_list arguments;

    names->items = mem_grow(names->items, &names->capacity, names->count + 1, sizeof(struct name));
    va_start(arguments, format);
    names->items[names->count++] = (struct name){.text = mem_vformat(format, arguments)};
    va_end(arguments);
}

void names_add_all(struct names *names, const struct names *more)
{
    for (size_t i = 0; i < more->count; i++)
        names_add(names, more->items[i].text, more->items[i].inode);
}

void names_remove(struct names *names, const char *text)
{
    for (size_t i = names->count; i-- > 0;) {
        if (strcmp(names->items[i].text, text) == 0) {
            free(names->items[i].text);
            names->items[i] = names->items[--names->count];
        }
    }
}

void names_split(struct names *names, const char *text, const char *separators)
{
    char *copy = mem_strdup(text);

    for (char *rest = copy; rest;) {
        const char *piece = text_trim(strsep(&rest, separators));

        if (*piece)
            names_add(names, piece, 0);
    }
    free(copy);
}

int names_read_folder(struct names *names, const char *path)
{
    DIR *folder = opendir(path);
    int err = 0;

    if (!folder)
        return -errno;
    for (const struct dirent *entry; !err && (entry = readdir(folder));) {
        if (names->count >= MAX_FOLDER_ENTRIES)
            err = -E2BIG;
        else if (entry->d_name[0] != '.')
            names_add(names, entry->d_name, entry->d_ino);
    }
    closedir(folder);
    names_sort(names);
    return err;
}

static int compare_names(const void *left, const void *right)
{
    return text_compare_index(((const struct name *)left)->text,
                              ((const struct name *)right)->text);
}

void names_sort(struct names *names)
{
    size_t kept = 1;

    if (names->count < 2)
        return;
    qsort(names->items, names->count, sizeof(struct name), compare_names);
    for (size_t i = 1; i < names->count; i++) {
        struct name *last = &names->items[kept - 1];

        if (compare_names(last, &names->items[i]) == 0) {
            last->inode = MAX(last->inode, names->items[i].inode);
            free(names->items[i].text);
        } else {
            names->items[kept++] = names->items[i];
        }
    }
    names->count = kept;
}

bool names_contain(const struct names *names, const char *text)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i].text, text) == 0)
            return true;
    return false;
}
