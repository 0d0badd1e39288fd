#include "addresses.h"

#include "model.h"

enum { PLACE_BITS = 18, FIRST_PATH_KEY = 1 << 16 };

/* An address that loses its place to another is simply asked for again. */
static struct address {
    uint64_t key;
    uint64_t guid;
    uint64_t asked_ns;
} addresses[1 << PLACE_BITS];

/* The LID itself, or a hash of the path. */
static uint64_t key_of(const struct flight *flight)
{
    const uint8_t *mad = flight->request;
    uint64_t hash = FIRST_PATH_KEY;

    if (mad[AT_CLASS] != CLASS_DIRECTED_SMP)
        return be16toh(flight->destination.lid);
    for (unsigned hop = 1; hop <= wire_hops(mad); hop++) {
        hash = (hash + mad[AT_PATH + hop] + 1) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash | FIRST_PATH_KEY;
}

uint64_t address_find(const struct flight *flight)
{
    uint64_t key = key_of(flight);
    const struct address *address = &addresses[key % (1 << PLACE_BITS)];
    bool is_fresh =
        address->asked_ns > model->recabled_ns && address->asked_ns > model->reconfigured_ns;

    return address->key == key && is_fresh ? address->guid : 0;
}

void address_learn(const struct flight *flight)
{
    uint64_t key = key_of(flight);

    addresses[key % (1 << PLACE_BITS)] = (struct address){key, flight->guid, flight->attempt_ns};
}
