#include "collectors/partitions/pkeys.h"

#include "collectors/base/mem.h"

#include <string.h>

void pkeys_fini(struct pkeys *set)
{
    free(set->keys);
    *set = (struct pkeys){0};
}

struct pkeys pkeys_copy(const struct pkeys *set)
{
    struct pkeys copy = {mem_alloc(set->count, sizeof(*set->keys)), set->count};

    for (size_t i = 0; i < set->count; i++)
        copy.keys[i] = set->keys[i];
    return copy;
}

bool pkeys_equal(const struct pkeys *one, const struct pkeys *other)
{
    return one->count == other->count &&
           (!one->count || memcmp(one->keys, other->keys, one->count * sizeof(*one->keys)) == 0);
}

/* Keys mostly come in order, so the search starts at the end. */
static size_t count_up_to(const struct pkeys *set, uint16_t partition)
{
    size_t count = set->count;

    while (count > 0 && pkey_partition(set->keys[count - 1]) > partition)
        count--;
    return count;
}

uint16_t pkeys_find(const struct pkeys *set, uint16_t partition)
{
    size_t count = count_up_to(set, partition);

    return count && pkey_partition(set->keys[count - 1]) == partition ? set->keys[count - 1] : 0;
}

void pkeys_put(struct pkeys *set, uint16_t pkey)
{
    size_t at = count_up_to(set, pkey_partition(pkey));

    if (at && pkey_partition(set->keys[at - 1]) == pkey_partition(pkey)) {
        set->keys[at - 1] = pkey;
    } else if (pkey_partition(pkey)) {
        set->keys = mem_resize(set->keys, set->count + 1, sizeof(*set->keys));
        memmove(set->keys + at + 1, set->keys + at, (set->count++ - at) * sizeof(*set->keys));
        set->keys[at] = pkey;
    }
}

bool pkeys_compare_next(struct pkey_comparison *at)
{
    uint16_t held = at->at_held < at->held->count ? at->held->keys[at->at_held] : 0;
    uint16_t expected =
        at->at_expected < at->expected->count ? at->expected->keys[at->at_expected] : 0;

    if (!held && !expected)
        return false;
    if (!expected || (held && pkey_partition(held) < pkey_partition(expected)))
        at->fault = PKEY_EXTRA;
    else if (pkey_partition(held) != pkey_partition(expected))
        at->fault = PKEY_MISSING;
    else
        at->fault = held == expected ? PKEY_RIGHT : held & PKEY_FULL ? PKEY_PROMOTED : PKEY_DEMOTED;
    at->partition = pkey_partition(at->fault == PKEY_MISSING ? expected : held);
    at->at_held += at->fault != PKEY_MISSING;
    at->at_expected += at->fault != PKEY_EXTRA;
    return true;
}
