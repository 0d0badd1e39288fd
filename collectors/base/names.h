/* A list of strings that it owns: a folder's entries, or a setting's values. Zeroed is empty. */
#pragma once

#include "collectors/base/macros.h"

#include <stdbool.h>
#include <stddef.h>

struct name {
    char *text;
    uint64_t inode; /* of a folder's entry: tells a new thing from an old one of the same name */
};

struct names {
    struct name *items;
    size_t count;
    size_t capacity;
};

void names_fini(struct names *names);
void names_add(struct names *names, const char *text, uint64_t inode);
void names_add_format(struct names *names, const char *format, ...) PRINTF_LIKE(2, 3);
void names_add_all(struct names *names, const struct names *more);

/* The last one takes its place. */
void names_remove(struct names *names, const char *text);

/* Adds each piece of `text` between `separators`, trimmed, unless it is empty. */
void names_split(struct names *names, const char *text, const char *separators);

/* Adds a folder's entries, then sorts. Returns 0 or -errno; -E2BIG past 65,536 entries. */
int names_read_folder(struct names *names, const char *path);

/* In the order of text_compare_index(), keeping one of each text. */
void names_sort(struct names *names);

bool names_contain(const struct names *names, const char *text);
