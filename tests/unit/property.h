/* Tests on random cases. The number that check prints after a test's name is the case's seed. */
#pragma once

#include "tests/unit/unit.h"

/* Runs with the seeds from 0 up: 20 of them, or as many as PROPERTY_SEEDS says. */
#define PROPERTY(name)                                                                             \
    static void name##_holds(void);                                                                \
    TEST_TIMES(name, property_seed_count())                                                        \
    {                                                                                              \
        property_seed((unsigned)_i);                                                               \
        name##_holds();                                                                            \
    }                                                                                              \
    static void name##_holds(void)

unsigned property_seed_count(void);
void property_seed(unsigned seed);

/* The same on every machine. Both ends are included. */
unsigned random_between(unsigned least, unsigned most);

static inline bool one_in(unsigned times)
{
    return random_between(1, times) == 1;
}
