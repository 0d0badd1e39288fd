/* Finds an item by two numbers. Millions of events ask, which makes a tree too slow. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Zeroed is empty. */
struct lookup {
    struct slot *slots;
    size_t count, capacity;
};

/* NULL if there is none. */
void *lookup_get(const struct lookup *lookup, uint64_t id, uint64_t number);

/* The item stays the caller's, and may not be NULL. */
void lookup_set(struct lookup *lookup, uint64_t id, uint64_t number, void *item);
void lookup_fini(struct lookup *lookup);
