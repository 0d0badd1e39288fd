/* The condition of a link that is cabled as planned: its rate and its error counters. */
#pragma once

#include "collectors/fabric/topology.h"
#include "exporter/verify/findings.h"

/* The counters that blame the cable itself, as a mask of the ports' columns. */
uint64_t condition_counters(void);

struct remark {
    enum problem problem;
    char *expected;
    char *found;
};

/* Each judges a link that is up and whose far end is known. If it returns true, the caller owns
 * the remark's texts. `planned` is unknown if the plan gives no rate. */
bool condition_of_rate(const struct topology_port *port, struct link_mode planned,
                       struct remark *remark);
bool condition_of_counters(const struct topology *topology, const struct topology_port *port,
                           struct remark *remark);
