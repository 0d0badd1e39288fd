/* Each rule's conditions, with the C and the PromQL side by side. */
#pragma once

#include "alerts/rule.h"

/* link.c: the same for a host's port and for a fabric's cable. */
extern const struct condition port_unconfigured[], link_degraded[], link_underused[],
    symbol_errors[], link_errors[], link_flapping[], link_dropped[], congestion[],
    counter_saturated[], cabling_changed[];

/* host.c: ports and adapters that are not as they should be. */
extern const struct condition port_down[], adapter_missing[], wrong_link_layer[];

/* card.c */
extern const struct condition pcie_degraded[], pcie_bottleneck[], adapter_hot[];

/* phy.c: cables and chassis, as the phy collector has judged them. */
extern const struct condition optics_failing[], module_hot[], link_marginal[], cable_unsuitable[],
    switch_hot[], fan_failed[], power_supply_failed[];

/* network.c */
extern const struct condition bond_degraded[], bond_down[], ipoib_down[], ipoib_misconfigured[];

/* self.c: what keeps ibwatch from seeing or remembering. */
extern const struct condition collector_failing[], limited_member[], state_file_unusable[],
    topology_file_mismatch[];

/* fabric.c */
extern const struct condition link_down[], switch_lost[], node_unresponsive[], duplicate_address[],
    no_master[], multiple_masters[], failover[], no_standby[];

/* routes.c */
extern const struct condition route_broken[], credit_loop[], routes_unbalanced[];

/* partitions.c */
extern const struct condition partition_mismatch[], ipoib_group_mismatch[];

/* stalls.c */
extern const struct condition slow_receiver[];

/* fleet.c: these compare hosts, which only Prometheus can. */
extern const struct condition exporter_down[], ipoib_mismatch[], firmware_drift[], subnet_split[];

/* The counters that the rules read, in alphabetical order, ended by PORT_ALL_PMA_COUNTERS. */
extern const unsigned error_counters[];

/* A host's port that is down although it should not be. */
bool port_is_missed(const struct place *port);

/* Whether the row's PCI function is not 0, while function 0 has a row too for which `holds`. */
bool follows_function_0(const struct place *at, unsigned address_label,
                        bool (*holds)(const struct place *other));

/* Whether the port's interface is a bond's member that is slower than the others. */
bool port_is_slow_member(const struct place *port);

/* For a fault of a link that is not there to be seen: false, unless the link itself was not seen,
 * or is a fabric's whose far end has not said who it is. */
enum truth unless_far_end_unknown(const struct place *at);

#define PORT_IS_DOWN_WITH_LINK                                                                     \
    "(infiniband_port_state == 1 and infiniband_port_physical_state == 5\n"                        \
    "  and on (job, instance, device, port) infiniband_port_info{link_layer=\"InfiniBand\"})"
#define PORT_IS_MISSED                                                                             \
    "infiniband_port_state == 1 and infiniband_port_expected_up\n"                                 \
    "unless infiniband_port_wrong_link_layer unless " PORT_IS_DOWN_WITH_LINK
#define MEMBER_IS_SLOW                                                                             \
    "infiniband_bond_member_speed_bytes_per_second\n"                                              \
    "  < infiniband_bond_member_expected_speed_bytes_per_second"

#define DEFERS_ON(column) .deferral = DEFERS_IF_READ, .evidence = (column)
