/* Hosts are compared within a job and, where targets have that label, a cluster. */
#include "alerts/conditions/conditions.h"

const struct condition exporter_down[] = {
    {&fleet_subject, "ibwatch on ${host} cannot be scraped",
     .promql = "up{job=~\".*ibwatch.*\"} == 0\n"
               "or up == 0 and on (job, instance) last_over_time(ibwatch_build_info[1h])",
     .holding = "up == 0"},
    {0},
};

/* The mode rides on the MTU as a tenth. Where no setting has a majority, the median is nobody's. */
#define SETUP                                                                                      \
    "(infiniband_ipoib_mtu_bytes + infiniband_ipoib_connected_mode / 10\n"                         \
    "    unless infiniband_ipoib_enabled == 0)\n"                                                  \
    "  * on (job, instance, netdev) group_left (mode, pkey)\n"                                     \
    "  topk by (job, instance, netdev) (1, infiniband_ipoib_info)"

const struct condition ipoib_mismatch[] = {
    {&fleet_ipoib_subject,
     "${host} ${netdev} is in ${mode} mode at MTU ${value}, unlike others in partition ${pkey}",
     .promql = "round(1000 * (\n  " SETUP ")) / 1000\n"
               "!= on (job, cluster, pkey) group_left () round(1000 * quantile by (job, cluster, "
               "pkey) (0.5,\n"
               "  " SETUP ")) / 1000"},
    {0},
};

#define DISTINCT(label, group, series)                                                             \
    "count by (job, cluster, " group ") (\n"                                                       \
    "  count by (job, cluster, " group ", " label ") (\n"                                          \
    "    " series ")) > 1"

const struct condition firmware_drift[] = {
    {&fleet_subject, "cards with board ID ${board_id} run ${value} firmware versions",
     .promql = DISTINCT("firmware_version", "board_id",
                        "infiniband_device_info{board_id!=\"\", firmware_version!=\"\"}")},
    {0},
};

#define OF_PORT "job, cluster, instance, device, port"
#define MASTERS                                                                                    \
    "(infiniband_sm_info{guid!=\"\"} and on (job, instance, device, port) (\n"                     \
    "    infiniband_sm_state == 3 unless infiniband_port_secondary))"

/* The evidence that ports share a subnet is that they have had the same master. So the record has
 * each port that has left a master which still rules elsewhere, with that master's GUID. After a
 * failover the old master rules nowhere, and a port that was recabled has left on purpose. */
const struct condition subnet_split[] = {
    {&fleet_port_subject,
     "hosts see ${value} different master subnet managers on ${device} port ${port}",
     .record = "group by (" OF_PORT ", guid) (\n"
               "  last_over_time(infiniband_sm_info{guid!=\"\"}[10m])\n"
               "  or last_over_time(${record}[10m]))\n"
               "and on (job, cluster, guid) " MASTERS "\n"
               "and on (" OF_PORT ") " MASTERS "\n"
               "unless on (" OF_PORT ", guid) " MASTERS "\n"
               "unless on (" OF_PORT ") last_over_time(infiniband_port_cabling_changed[15m])",
     .promql = DISTINCT("guid", "device, port",
                        "${record}\n    or (" MASTERS "\n    and on (" OF_PORT ") ${record})")},
    {0},
};
