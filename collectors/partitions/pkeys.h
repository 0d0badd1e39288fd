/* A port's P_Keys as a set. A key is a partition's 15 bits, and above them a bit for full
 * membership. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PKEY_FULL = 0x8000, DEFAULT_PARTITION = 0x7fff, MOST_PKEYS = 1024 };

static inline uint16_t pkey_partition(uint64_t pkey)
{
    return pkey & DEFAULT_PARTITION;
}

/* A zeroed one is empty. */
struct pkeys {
    uint16_t *keys; /* one for each partition, in the order of the partitions */
    size_t count;
};

void pkeys_fini(struct pkeys *set);
struct pkeys pkeys_copy(const struct pkeys *set);
bool pkeys_equal(const struct pkeys *one, const struct pkeys *other);

/* The set's key of that partition, or 0. */
uint16_t pkeys_find(const struct pkeys *set, uint16_t partition);

/* Replaces the set's key of the same partition. Partition 0 marks a free entry, and is left out. */
void pkeys_put(struct pkeys *set, uint16_t pkey);

enum pkey_fault { PKEY_RIGHT, PKEY_MISSING, PKEY_EXTRA, PKEY_DEMOTED, PKEY_PROMOTED, PKEY_FAULTS };

/* Steps through the partitions that either set has. The rest starts as zeros. */
struct pkey_comparison {
    const struct pkeys *held;
    const struct pkeys *expected;
    size_t at_held, at_expected;
    uint16_t partition;
    enum pkey_fault fault;
};

bool pkeys_compare_next(struct pkey_comparison *comparison);
