/* The fabric's settings, with the files that they name read and checked. */
#pragma once

#include "collectors/baseline/config.h"
#include "collectors/fabric/baseline/topology_file.h"
#include "collectors/fabric/name_map.h"
#include "collectors/fabric/shard.h"
#include "collectors/fabric/verdicts.h"
#include "collectors/runner/collector.h"

enum fabric_series { SERIES_FULL, SERIES_COMPACT };

struct fabric_config {
    bool enabled;
    uint64_t interval_ms;
    uint64_t discovery_interval_ms;
    uint64_t state_interval_ms; /* 0 is off */
    struct names ports;
    struct names subnet_names;
    struct names counters;
    char *node_name_map;
    char *topology;
    char *m_key_file;
    char *shard;
    unsigned series;
    bool reset_saturated;
};

/* What becomes of fabric.topology. */
enum declaration {
    DECLARATION_STORED,  /* The stored baseline follows the setting, also when it is unset. */
    DECLARATION_TRIED,   /* A stored baseline keeps its own, as it may belong to a daemon. */
    DECLARATION_IGNORED, /* The file is not read. */
};

/* What a command wants of the fabric collector. A daemon's is all zeros. */
struct fabric_use {
    bool links_only;   /* The whole fabric is walked whatever the shard, and no counter is read. */
    uint64_t counters; /* These columns are read in any case. */
    enum declaration declaration;
    bool skips_managers; /* No subnet manager is asked for its state. */
};

/* Gives a reference to the forwarding tables as last read, or NULL. Zeroed, it knows none. */
struct route_oracle {
    const struct routes *(*last_read)(void *context);
    void *context;
};

struct fabric_plan {
    struct collector_config host;
    struct baseline_config baseline;
    uint64_t interval_ms;
    uint64_t discovery_interval_ms;
    uint64_t state_interval_ms; /* 0 is off */
    struct names ports;
    struct names subnet_names;
    uint64_t counters;
    struct shard shard;
    enum fabric_series series;
    bool reset_saturated;
    bool skips_managers;
    bool keeps_declaration; /* a stored baseline is not declared anew, or undeclared */
    struct name_map *names;
    char *topology_path;
    struct topology_file topology; /* its `declared` goes once a sweep has found that to fit */
    struct cable_oracle cables;
    struct route_oracle routes;
};

MUST_CHECK int fabric_plan_load(const struct fabric_config *config,
                                const struct collector_config *host,
                                const struct baseline_config *baseline, struct fabric_use use,
                                struct fabric_plan **plan, struct error *error);
void fabric_plan_free(struct fabric_plan *plan);

/* Finds a mistake that is no reason to stop monitoring. The plan may be NULL. */
MUST_CHECK int fabric_plan_check(const struct fabric_plan *plan, struct error *error);

/* "0/4" to "3/4"; empty is the whole. */
MUST_CHECK bool shard_parse(const char *text, struct shard *shard);

/* 0 for an empty path. An error never quotes the file. */
MUST_CHECK int m_key_load(const char *path, uint64_t *m_key, struct error *error);
