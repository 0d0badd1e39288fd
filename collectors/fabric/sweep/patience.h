/* How long, and how often, nodes are waited for that have not answered. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    /* Retries that may fail in a row. Where one node has come back, others will have. */
    FAILED_RETRIES = 8,
    FAILED_RETRIES_PER_SUCCESS = 4,

    TRIES_PER_PATIENT_ONE = 4,
};

/* A silent node is waited for briefly, which keeps it cheap. In every fourth try it gets the whole
 * time-out, so that one that is merely slow is heard again. `stagger` spreads those tries. */
static inline bool waits_briefly(uint8_t misses, unsigned stagger)
{
    return misses > 0 && (misses + stagger) % TRIES_PER_PATIENT_ONE != 0;
}

/* Never back to 0, and without losing its place among the tries. */
static inline void count_miss(uint8_t *misses)
{
    *misses = (uint8_t)(*misses % TRIES_PER_PATIENT_ONE + 1);
}
