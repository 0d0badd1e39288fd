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
#define OF_SUBNET "job, cluster, subnet"

#define MASTER "ibwatch:infiniband_sm:master"
#define FORMER_SUBNET "ibwatch:infiniband_sm:former_subnet"
#define SUBNET_MASTERS "ibwatch:infiniband_sm:subnet_masters"
#define SUBNET "ibwatch:infiniband_sm:subnet"
#define NEWEST_SUBNET "topk by (" OF_PORT ") (1, last_over_time(" SUBNET "[1h]))"
#define NAMED_AFTER_MASTER ", \"subnet\", \"$1\", \"guid\", \"(.*)\")"

/* The evidence that ports share a subnet is that they have had the same master. So each port
 * remembers a subnet, which is named after the last master that all of its ports agreed on. */
/* clang-format off */
static const struct recording subnet_memory[] = {
    /* With the far end, where that is known. */
    {MASTER,
     "group by (" OF_PORT ", guid, peer_guid) (\n"
     "  topk by (" OF_PORT ") (1, infiniband_sm_info{guid!=\"\"}\n"
     "    and on (" OF_PORT ") (infiniband_sm_state == 3 unless infiniband_port_secondary))\n"
     "  * on (" OF_PORT ") group_left (peer_guid)\n"
     "  topk by (" OF_PORT ") (1, infiniband_port_info or on (" OF_PORT ") infiniband_sm_state))"},
    /* A port forgets its subnet when it has another far end, or Prometheus drops its target. */
    {FORMER_SUBNET,
     NEWEST_SUBNET "\n"
     "and on (job, instance) (up or infiniband_sm_up)\n"
     "unless on (" OF_PORT ") (" MASTER "{peer_guid!=\"\"}\n"
     "  unless on (" OF_PORT ", peer_guid) " NEWEST_SUBNET ")"},
    {SUBNET_MASTERS,
     "group by (" OF_SUBNET ", guid) (\n"
     "  " MASTER " * on (" OF_PORT ") group_left (subnet) " FORMER_SUBNET ")"},
    /* The value is the time, so that the newest of a port's series can be found. */
    {SUBNET,
     "time() * group by (" OF_PORT ", peer_guid, subnet) (\n"
     "  label_replace(" FORMER_SUBNET "\n"
     "    * on (" OF_SUBNET ") group_left (guid) (" SUBNET_MASTERS "\n"
     "    and on (" OF_SUBNET ") count by (" OF_SUBNET ") (" SUBNET_MASTERS ") == 1)" NAMED_AFTER_MASTER "\n"
     "  or on (" OF_PORT ") " FORMER_SUBNET "\n"
     "  or on (" OF_PORT ") label_replace(" MASTER NAMED_AFTER_MASTER ")"},
    {0},
};

/* The alert goes by the ports that no longer see the subnet's old master. */
const struct condition subnet_split[] = {
    {&fleet_port_subject,
     "hosts see ${value} different master subnet managers on ${device} port ${port}",
     .recordings = subnet_memory,
     .promql = "max by (job, cluster, device, port) (\n"
               "  group by (" OF_PORT ", subnet) (" SUBNET " and on (" OF_PORT ") " MASTER "\n"
               "    unless on (" OF_PORT ", subnet) label_replace(" MASTER NAMED_AFTER_MASTER ")\n"
               "  * on (" OF_SUBNET ") group_left () count by (" OF_SUBNET ") (" SUBNET_MASTERS ")) > 1"},
    {0},
};
/* clang-format on */
