/* The share of a fabric's cables that one of several daemons reads and exports. */
#pragma once

struct shard {
    unsigned index;
    unsigned count;
};
