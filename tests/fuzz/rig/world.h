/* The daemon's parts on one thread, with the made-up tree and a scripted fabric. What a parser lets
 * through is used as the daemon would use it: judged by the alert rules, stored, and rendered. */
#pragma once

#include "alerts/operations/operations.h"
#include "alerts/state_file.h"
#include "collectors/baseline/host.h"
#include "collectors/fabric/sweep/sweeper.h"
#include "exporter/config/settings.h"
#include "tests/unit/scripted.h"

enum { WORLD_NODES = 12, WORLD_PARTS = 32 };

struct world {
    struct settings settings;
    struct scripted *fabric;
    struct scripted_node *nodes[WORLD_NODES]; /* as world.c lists them */
    uint64_t now;                             /* seconds since 1970 */
    struct sweeper *sweeper;                  /* NULL until the first sweep */
    const struct topology *topology;          /* of the last sweep */
    struct host_baseline *host_baseline;
    struct alert_state_context alerts;
    struct operations *operations; /* NULL unless a target sets it; the world frees it */

    struct alert_policy *policy;
    struct mad_ports *mad_ports;
    struct registry *registry;
    struct registry_slot *fabric_slot;
    struct registry_slot *host_slots[WORLD_PARTS];
    struct part *parts[WORLD_PARTS];
    size_t part_count;
};

extern struct world world;

/* A healthy one, with an empty state folder, "state". */
void world_begin(void);

/* Requires that all output is valid, and that each state file can be loaded again. */
void world_end(void);

/* A change counts from the next start of the sweeper, or the first reading of the host. */
void world_set(const char *setting, const char *value);

/* Frees the sweeper. The next sweep starts another, on the same state folder. */
void world_restart(void);

/* Each also evaluates the alerts. */
void world_sweep(bool full);
void world_follow_change(void);
void world_read_host(void);
