/* An agent for a command that collects by itself and then ends. */
#pragma once

#include "exporter/agent.h"

/* On success, the agent needs agent_fini(). */
MUST_CHECK int one_shot_start(struct agent *agent, const struct settings *settings,
                              struct agent_purpose purpose, struct error *error);

/* One sweep, with progress on a terminal. Returns as fabric_service_sweep(). */
int one_shot_sweep(struct agent *agent);

/* After that sweep: has the phy collector read the filter's sites, if the collector is on. */
void one_shot_read_phy(struct agent *agent, struct site_filter filter);

/* The same for every site, and for every group of readers that is on. */
void one_shot_read(struct agent *agent);
