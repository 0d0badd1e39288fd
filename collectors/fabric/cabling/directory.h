/* Finds nodes by the names that a cabling plan has for them.
 *
 * The short names are those of target_matches_node(). A plan has no patterns and very many names,
 * so they are looked up in an index. */
#pragma once

#include "collectors/base/buf.h"

#include <stdbool.h>

/* A name in lower case and with single spaces, or a GUID in full. The caller frees it. */
char *name_key(const char *name);

/* Whether a node whose whole name has the key `whole` also goes by `key`. */
bool name_key_fits(const char *key, const char *whole);

/* Zeroed is empty. */
struct directory {
    struct directory_entry {
        char *key;
        const void *node;
        uint64_t guid;
        bool is_short;
    } * entries;
    size_t count;
    size_t capacity;
};

void directory_add(struct directory *directory, const char *name, uint64_t guid, const void *node);

/* After the last addition, and before the first search. */
void directory_sort(struct directory *directory);
void directory_fini(struct directory *directory);

/* By GUID. More than one means that the name is ambiguous. */
struct namesakes {
    const struct directory_entry *entries;
    size_t count;
};

/* The nodes with that GUID or whole name, or if there are none, those with that short name. */
struct namesakes directory_find(const struct directory *directory, const char *key);

/* NULL unless there is exactly one. */
static inline const void *namesakes_only(struct namesakes namesakes)
{
    return namesakes.count == 1 ? namesakes.entries->node : NULL;
}
