/* The routes collector, the alert engine and the chronicle on the sweep rig. */
#pragma once

#include "collectors/schema/routes.h"
#include "tests/unit/alert_rig.h"
#include "tests/unit/scripted_routes.h"

enum { SWEEPS_IN_MINUTE = 4, SWEEPS_IN_INTERVAL = 30 * SWEEPS_IN_MINUTE };

struct routes_rig {
    struct roster roster;
    unsigned blocks;      /* that were asked for; a test may zero it */
    unsigned most_faults; /* RouteBroken and CreditLoop alerts that have fired at one time */
    struct buf reroutes;  /* a line for each routes_changed event, with its details */
    unsigned reroute_count;
};

extern struct routes_rig routes_rig;

/* From now on, each sweep is followed by 15 s of reading the tables. */
void routes_begin(void);

void pass_sweeps(unsigned count);

/* Of the first subnet, or ABSENT. */
int64_t pairs_value(enum pairs_column column);
int64_t routing_value(const struct scripted_node *node, enum routing_column column);
int64_t port_routes(const struct scripted_node *node, unsigned port);
