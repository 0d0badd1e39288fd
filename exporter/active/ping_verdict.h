/* What the pings to one port show, or why it got none. */
#pragma once

#include "collectors/fabric/topology.h"
#include "exporter/active/pinger.h"
#include "exporter/commands/support/results.h"

struct pinged_port {
    const struct topology_port *port;
    struct ping_tally tally;
    struct mad_local local; /* our own port on that subnet */
    int error;              /* of our own port */
};

bool port_can_be_pinged(const struct topology_port *port);

void ping_judge(const struct pinged_port *pinged, struct results *results);
