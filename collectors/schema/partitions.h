/* Partitions, the P_Keys of adapter ports, and IPoIB broadcast groups. */
#pragma once

#include "collectors/registry/descriptor.h"

#define PARTITIONS_NAME "partitions"
#define PARTITIONS_FILE "partitions.json"

enum partition_column { PARTITION_INFO, PARTITION_MEMBERS, PARTITION_FULL_MEMBERS };
enum { PARTITION_LABEL_NAME = 2 };

/* Keyed by subnet and P_Key. */
extern const struct table_schema partition_schema;

/* The other tables begin with these columns. Only those of ports have the last. */
enum verdict_column { VERDICT_INFO, VERDICT_MISMATCH, VERDICT_UNKNOWN, VERDICT_COVERED };

enum { VERDICT_LABEL_PROBLEM = 3, VERDICT_LABEL_REFERENCE, VERDICT_LABEL_PKEYS };

/* Keyed by GUID, node and port. The second has a row only for a fault or a doubt. */
extern const struct table_schema port_pkeys_schema, port_group_schema;

enum { SUBNET_MISMATCHED_PORTS = VERDICT_COVERED, SUBNET_UNKNOWN_PORTS };
enum { SUBNET_PKEYS_LABEL_PROBLEM = 1, SUBNET_PKEYS_LABEL_REFERENCE };

/* Keyed by subnet. */
extern const struct table_schema subnet_pkeys_schema;

enum { GROUP_SUBOPTIMAL = VERDICT_COVERED, GROUP_RATE, GROUP_MTU, GROUP_EXCLUDED_PORTS };
enum { GROUP_LABEL_PROBLEM = 2 };

/* Keyed by subnet and P_Key. */
extern const struct table_schema group_schema;
