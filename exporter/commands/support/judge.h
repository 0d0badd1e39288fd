/* The alerts of a command that collects by itself. Holds do not apply, and nothing is delivered. */
#pragma once

#include "exporter/agent.h"
#include "exporter/command.h"

struct judge {
    struct alert_policy *policy;
    struct alert_engine *engine;
    struct operations *operations;
};

struct judge judge_new(const struct settings *settings);
void judge_free(struct judge judge);

/* Evaluates the rules on what the agent has collected. */
void judge_look(struct judge judge, struct agent *agent);

/* Sets `*pause_ms` if the command has --sample. */
MUST_CHECK int judge_read_pause(const struct invocation *invocation, uint64_t *pause_ms,
                                struct error *error);

/* Reads everything, and again after a pause unless that is 0. Returns the alerts as
 * /api/v1/alerts gives them. */
json_t *judge_afresh(struct agent *agent, const struct settings *settings, uint64_t pause_ms);
