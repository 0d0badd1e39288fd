/* What a collector is. Its work comes in parts, one for each device or interface, which run and
 * fail apart from each other. Calls for one part never overlap, but may block. */
#pragma once

#include "collectors/host/sysfs.h"
#include "collectors/registry/snapshot.h"

#include <stdatomic.h>

struct mad_ports;
struct shared_ports;

enum ipoib_mode { IPOIB_MODE_ANY, IPOIB_MODE_DATAGRAM, IPOIB_MODE_CONNECTED };

struct collector_config {
    char *sysfs;
    char *procfs;
    struct names include;
    struct names exclude;
    struct names roles;
    uint64_t sm_interval_ms;
    bool ethtool_on_virtual_functions;
    unsigned expected_ipoib_mode;
    uint64_t expected_ipoib_mtu;  /* 0 is any */
    uint64_t expected_tcp_buffer; /* 0 is any */
};

/* In order of precedence, where two give the same value equally well. */
enum collector_id {
    COLLECTOR_PORTS,
    COLLECTOR_PMA,
    COLLECTOR_SM,
    COLLECTOR_PCIE,
    COLLECTOR_HWMON,
    COLLECTOR_ETHTOOL,
    COLLECTOR_IPOIB,
    COLLECTOR_BOND,
    COLLECTOR_COUNT,
};

/* What all parts share. */
struct collector_context {
    struct collector_config config;
    struct mad_ports *mad_ports;
    struct shared_ports *shared_ports;
    _Atomic uint64_t run_ns[COLLECTOR_COUNT]; /* when each collector's last run was asked for */
    uint64_t patience_ns;                     /* how far into a run one part may wait for another */
    atomic_bool explained_missing_counters;
    atomic_bool explained_missing_smi;
};

/* One turn of one part. */
struct reading {
    struct collector_context *context;
    const char *name;
    uint64_t now_ms;
    struct sysfs *sysfs;
    struct snapshot *out;
    uint64_t run_ns; /* nothing that was read before this will do */
};

struct collector {
    const char *name;
    const char *unavailable; /* what the log says when no part has anything to show */

    /* Names the parts, sorted. It runs within a scrape, so it must never enter a driver. */
    void (*list)(const struct collector_config *config, struct names *parts);

    /* Optional: adds what is about the whole host. It must never enter a driver either. */
    void (*summarise)(const struct collector_config *config, const struct names *parts,
                      struct snapshot *out);

    /* Optional: makes the part's state. False if it is not one for this collector, or not yet; it
     * is then asked again now and then. */
    bool (*open)(const struct reading *reading, void **state);
    void (*close)(void *state);

    /* Returns 0, or -errno after logging why. -ESTALE is no failure: it asks for close and open. */
    int (*read)(const struct reading *reading, void *state);
};

extern const struct collector ports_collector, pma_collector, sm_collector, pcie_collector,
    hwmon_collector, ethtool_collector, ipoib_collector, bond_collector;

extern const struct collector *const all_collectors[COLLECTOR_COUNT];

void collector_config_copy(struct collector_config *copy, const struct collector_config *config);
void collector_config_fini(struct collector_config *config);
