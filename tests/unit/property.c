#include "tests/unit/property.h"

#include <stdlib.h>

enum { USUAL_SEEDS = 20 };

static unsigned short state[3];

unsigned property_seed_count(void)
{
    const char *count = getenv("PROPERTY_SEEDS");

    return count ? (unsigned)strtoul(count, NULL, 10) : USUAL_SEEDS;
}

void property_seed(unsigned seed)
{
    state[1] = (unsigned short)seed;
    state[2] = (unsigned short)(seed >> 16);
}

/* POSIX fixes the sequence of nrand48(). Its low bits are the least random. */
unsigned random_between(unsigned least, unsigned most)
{
    return least + (unsigned)((uint64_t)nrand48(state) * (most - least + 1ULL) >> 31);
}
