/* Judges the route between every two hosts, and finds the switches at fault. */
#pragma once

#include "collectors/routes/watch.h"

/* What a switch's table does to the pairs. */
struct blame {
    uint64_t pairs[ROUTE_GOES_ON]; /* by the kind of fault */
    struct fault examples[ROUTE_GOES_ON];
    bool is_in_doubt;
};

/* Of ordered pairs of adapter ports. A pair is unreachable if the route to any LID is broken. */
struct pair_counts {
    uint64_t all;
    uint64_t unreachable;
    uint64_t unknown;
    bool has_blind_spot;  /* some route could not be followed to its end */
    struct blame *blames; /* by switch; the caller frees them */
};

/* Follows every LID with the flows, and updates the watch's suspicions and broken blocks. */
struct pair_counts pairs_judge(struct watch *watch, struct flows *flows);
