/* The choice of a partition in which two ports may talk. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_PKEYS = 256 }; /* an mlx5 port has 128 */

/* A port's table. Unused entries are 0. */
struct pkeys {
    uint16_t items[MOST_PKEYS];
};

/* The first partition of both ports in which at least one of them is a full member. If there is
 * none, both indexes are 0. */
bool pkeys_choose(const struct pkeys *from, const struct pkeys *to, uint16_t indexes[2]);
