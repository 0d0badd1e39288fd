/* Each rule's conditions, with the C and the PromQL side by side. */
#pragma once

#include "alerts/rule.h"

/* link.c: the same for a host's port and for a fabric's cable. */
extern const struct condition port_unconfigured[], link_degraded[], link_underused[],
    symbol_errors[], link_errors[], link_flapping[], congestion[], counter_saturated[],
    cabling_changed[];

/* host.c */
extern const struct condition port_down[], adapter_missing[], pcie_degraded[], pcie_bottleneck[],
    adapter_hot[], bond_degraded[], bond_down[], ipoib_misconfigured[];

/* self.c: what keeps ibwatch from seeing or remembering. */
extern const struct condition collector_failing[], limited_member[], state_file_unusable[],
    topology_file_mismatch[];

/* fabric.c */
extern const struct condition link_down[], switch_lost[], node_unresponsive[], duplicate_address[],
    no_master[], multiple_masters[], failover[], no_standby[];

/* fleet.c: these compare hosts, which only Prometheus can. */
extern const struct condition exporter_down[], ipoib_mismatch[], firmware_drift[], subnet_split[];

/* The counters that count as errors, in alphabetical order, ended by PORT_ALL_PMA_COUNTERS. */
extern const unsigned error_counters[];

/* A host's port that is down although it should not be. */
bool port_is_missed(const struct place *port);

/* For a fault of a link that is not there to be seen: false, unless the link itself was not seen,
 * or is a fabric's whose far end has not said who it is. */
enum truth unless_far_end_unknown(const struct place *at);

#define PORT_IS_MISSED "infiniband_port_state == 1 and infiniband_port_expected_up"

#define DEFERS_ON(column) .deferral = DEFERS_IF_READ, .evidence = (column)
