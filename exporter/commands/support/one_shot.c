#include "exporter/commands/support/one_shot.h"

#include "exporter/commands/support/progress.h"

int one_shot_start(struct agent *agent, const struct settings *settings,
                   struct agent_purpose purpose, struct error *error)
{
    struct agent_inputs inputs;

    if (agent_inputs_load(&inputs, settings, purpose, error))
        return -EINVAL;
    return agent_init(agent, settings, inputs);
}

int one_shot_sweep(struct agent *agent)
{
    struct progress progress = progress_begin();
    int err =
        fabric_service_sweep(agent->fabric, (struct sweep_order){.is_only_sweep = true,
                                                                 .progress = progress_show,
                                                                 .progress_context = &progress});

    progress_end(&progress);
    return err;
}

void one_shot_read_phy(struct agent *agent, struct site_filter filter)
{
    struct reader_service *phy = agent->readers[READERS_PHY];

    if (!reader_service_is_on(phy))
        return;
    if (!fabric_service_is_on(agent->fabric))
        runner_refresh(agent->runner, ALL_SOURCES);
    reader_service_run_once(phy, &filter);
    /* The cables' speeds decide what is expected of the links, which the findings depend on. */
    if (fabric_service_is_on(agent->fabric)) {
        fabric_service_judge_again(agent->fabric);
        reader_service_run_once(phy, NULL);
    }
}

void one_shot_read(struct agent *agent)
{
    const struct site_filter everything = {0};

    one_shot_read_phy(agent, everything);
    reader_service_run_once(agent->readers[READERS_PARTITIONS], &everything);
    reader_service_run_once(agent->readers[READERS_ROUTES], &everything);
    /* The topology gets the routes. */
    if (reader_service_is_on(agent->readers[READERS_ROUTES]))
        fabric_service_judge_again(agent->fabric);
    jobs_service_poll(agent->jobs);
}
