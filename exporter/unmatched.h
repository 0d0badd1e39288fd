/* A target that matches nothing is most likely a typing mistake, which would pass in silence. */
#pragma once

#include "exporter/agent.h"

/* Logs a warning for each such target in the settings. Call it once the collectors have run. */
void unmatched_targets_warn(struct agent *agent, const struct settings *settings);

/* The part that needs no reading: host.include and host.exclude. */
void unmatched_devices_warn(const struct collector_config *host);
