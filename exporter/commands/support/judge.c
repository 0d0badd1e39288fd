#include "exporter/commands/support/judge.h"

#include "alerts/operations/operations.h"
#include "collectors/base/clock.h"
#include "collectors/base/parse.h"
#include "exporter/commands/support/one_shot.h"

struct judge judge_new(const struct settings *settings)
{
    struct judge judge = {policy_new(&settings->alerts.policy), alert_engine_new(),
                          operations_read(&settings->baseline.folder)};

    for (size_t i = 0; i < RULE_COUNT; i++)
        judge.policy->rules[i].hold_ms = 0;
    return judge;
}

void judge_free(struct judge judge)
{
    alert_engine_free(judge.engine);
    policy_free(judge.policy);
    operations_free(judge.operations);
}

void judge_look(struct judge judge, struct agent *agent)
{
    struct alert_input input = agent_alert_input(agent);

    /* A command that has not swept by now will not, so the host's alerts must not wait for it. */
    input.awaited[SCOPE_FABRIC] = false;
    input.is_last = true;
    operations_apply(judge.operations, judge.policy, &input, NULL);
    alert_engine_step(judge.engine, judge.policy, &input, (struct alert_visitor){0});
    alert_input_release(input);
}

int judge_read_pause(const struct invocation *invocation, uint64_t *pause_ms, struct error *error)
{
    const char *sample = invocation->options[OPTION_SAMPLE];

    if (sample && invocation->options[OPTION_URL])
        return error_set(error, "--sample does not go with --url: a daemon has its own history");
    if (sample && (!parse_duration(sample, pause_ms) || *pause_ms == 0 || *pause_ms > HOUR_MS))
        return error_set(
            error, "--sample: expected a duration with a unit, from 1ms to 1h, but got \"%.80s\"",
            sample);
    return 0;
}

static void read_and_look(struct judge judge, struct agent *agent)
{
    one_shot_sweep(agent);
    one_shot_read(agent);
    runner_refresh(agent->runner, ALL_SOURCES);
    judge_look(judge, agent);
}

json_t *judge_afresh(struct agent *agent, const struct settings *settings, uint64_t pause_ms)
{
    struct judge judge = judge_new(settings);

    read_and_look(judge, agent);
    if (pause_ms) {
        clock_sleep_ms(pause_ms);
        read_and_look(judge, agent);
    }

    json_t *report = alert_engine_json(judge.engine);
    agent_note_blindness(agent, report);
    judge_free(judge);
    return report;
}
