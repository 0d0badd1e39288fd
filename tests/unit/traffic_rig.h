/* Traffic, waiting and forwarding tables on the sweep rig, with the alert engine behind it. */
#pragma once

#include "tests/unit/alert_rig.h"

enum { QUANTUM = 0xd2f0 };
enum tables { NO_TABLES, STATIC_TABLES, ADAPTIVE_TABLES };

/* As rig_build(), with names such as leaf0, spine0 and node0, and switches whose tick is known. The
 * route to a host goes through the spine that has the host's number, modulo the spines. */
void traffic_build(unsigned leaves, unsigned spines, unsigned hosts_per_leaf, enum tables tables);

/* From now on the port sends and waits for those shares of its time. */
void traffic_set(struct scripted_node *node, unsigned port, double sending, double stalled);

/* Adds a flow between two hosts, which fills that share of each link on its way. The ports on the
 * way wait for the rest of their time, except the adapter's. */
void traffic_push(unsigned from, unsigned to, double share);

void traffic_stop(void);

/* Sweeps until the alerts have settled, with 15 s of the traffic before each sweep. */
void traffic_run(void);
