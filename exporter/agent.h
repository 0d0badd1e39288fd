/* The collectors and their registry, set up from the settings: what every command starts from. */
#pragma once

#include "collectors/runner/runner.h"

struct agent {
    struct registry *registry;
    struct mad_ports *mad_ports;
    struct runner *runner;
    bool registry_in_use; /* by a thread that could not be stopped */
};

void agent_init(struct agent *agent, const struct runner_config *config);
void agent_fini(struct agent *agent);

/* Reads the `sources` if their data is too old, and returns it with the rows of `own`, which it
 * takes over and completes with the agent's figures. The caller releases the result. */
const struct snapshot *agent_collect(struct agent *agent, uint64_t sources, struct snapshot *own);

/* Warns if path.sysfs cannot be a sysfs, which would otherwise look like a host without devices. */
void agent_check_paths(const struct runner_config *config);
