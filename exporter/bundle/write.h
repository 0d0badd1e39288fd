/* Makes a support bundle of what an agent knows. */
#pragma once

#include "exporter/agent.h"

#define BUNDLE_SINCE "30d" /* unless the user says otherwise */

struct bundle_order {
    json_t *alerts; /* as /api/v1/alerts or /api/v1/health gives them */
    uint64_t since_ms;
    bool fabric_was_tried; /* before the fabric collector was turned off */

    /* The daemon's journal, or a command's own connection, or neither. */
    struct journal *journal;
    struct database *database;
};

/* The source gives gzip's bytes: a whole bundle, but without settings, which are never served. It
 * takes over the alerts, and borrows the rest. NULL if the agent is stopping. */
struct text_source *bundle_source_new(struct agent *agent, struct bundle_order order);

/* Adds the settings, less their secrets, and further notes to such a bundle. */
void bundle_append(struct buf *file, const struct settings *settings, const struct names *notes);
