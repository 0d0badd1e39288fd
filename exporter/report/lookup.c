#include "exporter/report/lookup.h"

#include "collectors/base/mem.h"

#define MIXER UINT64_C(0x9e3779b97f4a7c15)

struct slot {
    uint64_t id, number;
    void *item;
};

/* The slot with that key, or the free one that would get the key. */
static struct slot *slot_for(const struct lookup *lookup, uint64_t id, uint64_t number)
{
    for (uint64_t at = (id * MIXER + number) * MIXER >> 32;; at++) {
        struct slot *slot = &lookup->slots[at & (lookup->capacity - 1)];

        if (!slot->item || (slot->id == id && slot->number == number))
            return slot;
    }
}

static void grow(struct lookup *lookup)
{
    size_t capacity = MAX(2 * lookup->capacity, 16);
    const struct lookup larger = {mem_alloc(capacity, sizeof(struct slot)), lookup->count,
                                  capacity};

    for (size_t i = 0; i < lookup->capacity; i++)
        if (lookup->slots[i].item)
            *slot_for(&larger, lookup->slots[i].id, lookup->slots[i].number) = lookup->slots[i];
    free(lookup->slots);
    *lookup = larger;
}

void *lookup_get(const struct lookup *lookup, uint64_t id, uint64_t number)
{
    return lookup->capacity ? slot_for(lookup, id, number)->item : NULL;
}

void lookup_set(struct lookup *lookup, uint64_t id, uint64_t number, void *item)
{
    if (2 * lookup->count >= lookup->capacity)
        grow(lookup);

    struct slot *slot = slot_for(lookup, id, number);
    lookup->count += !slot->item;
    *slot = (struct slot){id, number, item};
}

void lookup_fini(struct lookup *lookup)
{
    free(lookup->slots);
}
