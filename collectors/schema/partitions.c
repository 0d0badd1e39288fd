#include "collectors/schema/partitions.h"

#include "collectors/schema/schema.h"

/* clang-format off */
#define FLAG(ending, text, column) {GAUGE(ending, text), SNMP(column, FLAG)}

static const struct column partition_columns[] = {
    [PARTITION_INFO] = {INFO("The partition's name in partitions.file.")},
    [PARTITION_MEMBERS] = {GAUGE("members", "Active adapter ports that have the partition's P_Key."), .snmp_column = 10},
    [PARTITION_FULL_MEMBERS] = {GAUGE("full_members", "Those of the members that are full members."), .snmp_column = 11},
};

static const struct column subnet_pkeys_columns[] = {
    [VERDICT_INFO] = {INFO("What the ports' P_Keys are compared with, and how they differ.")},
    [VERDICT_MISMATCH] = FLAG("mismatch", "1 while so many ports have wrong P_Keys that they share one alert.", 10),
    [VERDICT_UNKNOWN] = FLAG("unknown", "1 while too few ports can be read to tell whether many have wrong P_Keys.", 11),
    [SUBNET_MISMATCHED_PORTS] = {
        GAUGE("mismatched_ports", "Adapter ports whose P_Keys are not as declared or remembered."), .snmp_column = 12},
    [SUBNET_UNKNOWN_PORTS] = {
        GAUGE("unknown_ports", "Adapter ports whose P_Keys cannot be judged, as when they are down."), .snmp_column = 13},
};

static const struct column port_pkeys_columns[] = {
    [VERDICT_INFO] = {INFO("The port's P_Keys, what they are compared with, and how they differ.")},
    [VERDICT_MISMATCH] = FLAG("mismatch", "1 while the port's P_Keys are not as declared or remembered.", 10),
    [VERDICT_UNKNOWN] = FLAG("unknown", "1 while the port's P_Keys cannot be judged.", 11),
    [VERDICT_COVERED] = FLAG("covered", "1 while the subnet's alert stands for the port's mismatch.", 12),
};

static const struct column group_columns[] = {
    [VERDICT_INFO] = {INFO("How the broadcast group fails to fit its partition's ports, if it does.")},
    [VERDICT_MISMATCH] = FLAG("mismatch", "1 while so many ports cannot join the group that they share one alert.", 10),
    [VERDICT_UNKNOWN] = FLAG("unknown", "1 while the SA does not answer, or too few of the partition's ports can be read.", 11),
    [GROUP_SUBOPTIMAL] = FLAG("suboptimal", "1 while every port of the partition is faster than the group.", 12),
    [GROUP_RATE] = {GAUGE("rate_bytes_per_second", "Nominal rate of the group, which a port needs to join."), SNMP(13, MBPS)},
    [GROUP_MTU] = {GAUGE("mtu_bytes", "MTU of the group, which a port needs to join."), .snmp_column = 14},
    [GROUP_EXCLUDED_PORTS] = {
        GAUGE("excluded_ports", "Ports of the partition that cannot join, apart from those with a degraded link."),
        .snmp_column = 15},
};

static const struct column port_group_columns[] = {
    [VERDICT_INFO] = {INFO("Which broadcast group the port cannot join, and why.")},
    [VERDICT_MISMATCH] = FLAG("mismatch", "1 while the port's rate or MTU is below that of one of its broadcast groups.", 10),
    [VERDICT_UNKNOWN] = FLAG("unknown", "1 while the port or one of its broadcast groups cannot be read.", 11),
    [VERDICT_COVERED] = FLAG("covered", "1 while the group's alert, or that of a degraded link, stands for the port's mismatch.", 12),
};

#define SUBNET {.name = "subnet", .is_guid = true, SNMP_LABEL(1, "The subnet's ID.")}
#define PKEY {.name = "pkey", SNMP_LABEL(2, "The P_Key without its membership bit, such as 0x7fff.")}
#define PROBLEM(column) {.name = "problem", SNMP_LABEL(column, "What is wrong, in words, or empty.")}
#define REFERENCE(column) {.name = "reference", SNMP_LABEL(column, "Whether the normal P_Keys are declared or remembered.")}

static const struct label partition_labels[] = {
    SUBNET, PKEY, {.name = "name", SNMP_LABEL(3, "The partition's name in partitions.file.")}};
static const struct label subnet_labels[] = {SUBNET, PROBLEM(2), REFERENCE(3)};
static const struct label group_labels[] = {SUBNET, PKEY, PROBLEM(3)};
static const struct label port_labels[] = {
    {.name = "guid", .is_guid = true, SNMP_LABEL(1, "The adapter's GUID.")},
    {.name = "node", .unindexed = true, SNMP_LABEL(2, "The adapter's name.")},
    {.name = "port", .numeric = true, SNMP_LABEL(3, "The port number.")},
    PROBLEM(4),
    REFERENCE(5),
    {.name = "pkeys", SNMP_LABEL(6, "The first 32 P_Keys, each with its membership bit.")},
};
/* clang-format on */

const struct table_schema partition_schema = {
    .prefix = "infiniband_fabric_partition_",
    .title = "Partitions",
    LABELS(partition_labels, 2),
    COLUMNS(partition_columns),
    SNMP_TABLE(41, "Partition", "A partition that some adapter port is in, or should be in."),
};

const struct table_schema subnet_pkeys_schema = {
    .prefix = "infiniband_fabric_pkeys_",
    .title = "P_Keys of a whole subnet",
    LABELS(subnet_labels, 1),
    COLUMNS(subnet_pkeys_columns),
    SNMP_TABLE(42, "SubnetPkeys", "The verdict on the P_Keys of a subnet's adapter ports."),
};

const struct table_schema port_pkeys_schema = {
    .prefix = "infiniband_fabric_port_pkeys_",
    .title = "P_Keys of adapter ports",
    LABELS(port_labels, 3),
    COLUMNS(port_pkeys_columns),
    SNMP_TABLE(43, "PortPkeys", "The P_Keys of an adapter port in the fabric."),
    .snmp_is_long = true,
};

const struct table_schema group_schema = {
    .prefix = "infiniband_fabric_ipoib_group_",
    .title = "IPoIB broadcast groups",
    LABELS(group_labels, 2),
    COLUMNS(group_columns),
    SNMP_TABLE(44, "BroadcastGroup", "The IPoIB broadcast group of a partition."),
};

const struct table_schema port_group_schema = {
    .prefix = "infiniband_fabric_port_ipoib_group_",
    .title = "Adapter ports that cannot join a broadcast group",
    .labels = port_labels,
    .label_count = VERDICT_LABEL_PROBLEM + 1,
    .key_count = 3,
    COLUMNS(port_group_columns),
    SNMP_TABLE(45, "PortGroup",
               "An adapter port that cannot join a broadcast group, or is in doubt."),
    .snmp_is_long = true,
};
