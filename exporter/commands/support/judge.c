#include "exporter/commands/support/judge.h"

struct judge judge_new(const struct policy_config *config)
{
    struct judge judge = {policy_new(config), alert_engine_new()};

    for (size_t i = 0; i < RULE_COUNT; i++)
        judge.policy->rules[i].hold_ms = 0;
    return judge;
}

void judge_free(struct judge judge)
{
    alert_engine_free(judge.engine);
    policy_free(judge.policy);
}

void judge_look(struct judge judge, struct agent *agent)
{
    struct alert_input input = agent_alert_input(agent);

    /* A command that has not swept by now will not, so the host's alerts must not wait for it. */
    input.awaited[SCOPE_FABRIC] = false;
    input.is_last = true;
    alert_engine_step(judge.engine, judge.policy, &input, (struct alert_visitor){0});
    alert_input_release(input);
}
