/* The alerts of a command that collects by itself. Holds do not apply, and nothing is delivered. */
#pragma once

#include "exporter/agent.h"

struct judge {
    struct alert_policy *policy;
    struct alert_engine *engine;
};

struct judge judge_new(const struct policy_config *config);
void judge_free(struct judge judge);

/* Evaluates the rules on what the agent has collected. */
void judge_look(struct judge judge, struct agent *agent);
