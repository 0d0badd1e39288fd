/* What the drivers of RDMA adapters call their Ethernet statistics. */
#pragma once

#include "collectors/registry/snapshot.h"

enum { ETHERNET_PRIORITIES = 8, ETHTOOL_MAX_COLUMNS = 16 };

/* The statistics of one interface that we publish. Zeroed is empty. */
struct ethtool_counters {
    struct ethtool_group {
        uint64_t values[ETHTOOL_MAX_COLUMNS];
        uint8_t ranks[ETHTOOL_MAX_COLUMNS]; /* 1 for the preferred name; 0 if absent */
    } port, priorities[ETHERNET_PRIORITIES];
};

/* Keeps a statistic in `counters`, a struct ethtool_counters, if its name is known. */
void ethtool_counters_add(void *counters, const char *name, uint64_t value);

/* Fills the interface's row, and adds one for each priority. `key` is that of `row`. */
void ethtool_counters_publish(const struct ethtool_counters *counters, struct row row,
                              const char *const *key, struct snapshot *out);
