#include "exporter/agent.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/mad/ports.h"
#include "collectors/partitions/collector.h"
#include "collectors/partitions/declared.h"
#include "collectors/phy/phy.h"
#include "collectors/routes/collector.h"
#include "collectors/schema/port.h"
#include "exporter/descriptors.h"

#include <errno.h>
#include <unistd.h>

static const struct reader_group *const reader_groups[READER_GROUPS] = {
    [READERS_PHY] = &phy_group,
    [READERS_ROUTES] = &routes_group,
    [READERS_PARTITIONS] = &partitions_group,
};

/* A wrong path would otherwise look like a host without devices. */
static void check_paths(const struct runner_config *config)
{
    char *classes = mem_format("%s/class", config->collectors.sysfs);

    if (access(classes, R_OK | X_OK) != 0)
        log_warning("cannot read %s: %s. path.sysfs must name the host's sysfs", classes,
                    strerror(errno));
    free(classes);
}

/* The result borrows from the settings, as does that of host_config(). */
static struct baseline_config state_config(const struct settings *settings,
                                           struct agent_purpose purpose,
                                           enum state_patience of_daemon)
{
    struct baseline_config config = settings->baseline;

    config.folder.read_only = purpose.state == STATE_READ;
    config.folder.patience = purpose.is_daemon ? of_daemon : PATIENCE_OF_COMMAND;
    if (purpose.state == STATE_UNUSED)
        config.folder.path = "";
    return config;
}

static struct runner_config host_config(const struct settings *settings,
                                        struct agent_purpose purpose)
{
    struct runner_config config = settings->runner;

    if (purpose.reads_afresh)
        config.max_age_ms = 0;
    return config;
}

/* The collector reads the file itself, and follows its edits. A command that does not use the file
 * works without it, and `config --check` checks the file even if the collector is off. */
static int check_partition_file(const struct reader_config *config, struct agent_purpose purpose,
                                struct error *error)
{
    bool is_used = config->enabled && !purpose.fabric_use.links_only;
    bool is_checked = purpose.is_daemon && purpose.fabric == FABRIC_ON;
    struct declared *declared = NULL;
    int err = *config->file && (is_used || is_checked)
                  ? declared_load(config->file, &declared, error)
                  : 0;

    declared_free(declared);
    return err;
}

int agent_inputs_load(struct agent_inputs *inputs, const struct settings *settings,
                      struct agent_purpose purpose, struct error *error)
{
    const struct baseline_config state = state_config(settings, purpose, PATIENCE_OF_THREAD);
    bool has_fabric =
        purpose.fabric == FABRIC_AS_SET ? settings->fabric.enabled : purpose.fabric == FABRIC_ON;

    *inputs = (struct agent_inputs){.purpose = purpose};

    int err = m_key_load(settings->fabric.m_key_file, &inputs->m_key, error);
    if (!err && has_fabric)
        err = fabric_plan_load(&settings->fabric, &settings->runner.collectors, &state,
                               purpose.fabric_use, &inputs->plan, error);
    if (!err && has_fabric)
        err = check_partition_file(&settings->readers[READERS_PARTITIONS], purpose, error);
    if (!err && purpose.fabric != FABRIC_OFF)
        err = slurmrestd_new(&settings->jobs, &inputs->slurmrestd, error);

    struct alert_config alerts = settings->alerts;
    alerts.journal.jobs = (struct job_policy){!inputs->slurmrestd, !settings->jobs.keeps_names};
    /* Each heartbeat of the journal is a write, and a fleet's idle hosts should leave their disks
     * alone. */
    if (!err && purpose.is_daemon)
        err = alert_plan_load(&alerts, &state.folder, has_fabric ? MINUTE_MS : 30 * MINUTE_MS,
                              &inputs->alerts, error);
    if (err)
        agent_inputs_fini(inputs);
    return err;
}

void agent_inputs_fini(struct agent_inputs *inputs)
{
    fabric_plan_free(inputs->plan);
    alert_plan_free(inputs->alerts);
    slurmrestd_free(inputs->slurmrestd);
    *inputs = (struct agent_inputs){0};
}

static void follow_rates(struct agent *agent)
{
    const struct snapshot *snapshot = registry_acquire(agent->registry, ALL_SOURCES);
    const struct table *statuses = snapshot_table(snapshot, &collector_schema);
    size_t row;
    uint64_t runs = table_find(statuses, KEY(ports_collector.name), 1, &row)
                        ? table_value(statuses, row, COLLECTOR_RUNS)
                        : 0;

    host_rates_update(agent->host_rates, snapshot_table(snapshot, &port_schema), runs,
                      runner_read_time_ms(agent->runner, COLLECTOR_PORTS));
    snapshot_release(snapshot);
}

static void wake_alerts(void *context)
{
    struct agent *agent = context;

    if (agent->alerts)
        alert_service_wake(agent->alerts);
}

/* A command runs the readers itself, if it wants them. */
static void wake_readers(struct agent *agent)
{
    for (size_t i = 0; agent->alerts && i < READER_GROUPS; i++)
        reader_service_wake(agent->readers[i]);
}

static void on_sweep(void *context)
{
    struct agent *agent = context;

    jobs_service_note_sweep(agent->jobs);
    wake_readers(agent);
    wake_alerts(agent);
}

static uint16_t cable_speeds_at(void *phy, uint64_t guid, unsigned port)
{
    return phy_cable_speeds(reader_service_roster(phy), guid, port);
}

static const struct routes *last_routes(void *routes)
{
    return routes_last_read(reader_service_roster(routes));
}

static void on_reading(void *context)
{
    struct agent *agent = context;
    bool is_whole = agent->host_is_judged || runner_is_ready(agent->runner);

    host_baseline_update(agent->host_baseline, clock_wall_ms(), clock_now_ms());
    if (is_whole)
        agent->host_is_judged = true;
    follow_rates(agent);
    if (is_whole && !fabric_service_is_on(agent->fabric))
        wake_readers(agent);
    wake_alerts(agent);
}

static struct alert_input look(void *agent)
{
    return agent_alert_input(agent);
}

int agent_init(struct agent *agent, const struct settings *settings, struct agent_inputs inputs)
{
    const struct runner_config host = host_config(settings, inputs.purpose);

    descriptors_budget();
    check_paths(&host);
    *agent = (struct agent){.registry = registry_new(), .mad_ports = mad_ports_new(umad_backend())};
    agent->runner = runner_new(all_collectors, agent->registry, agent->mad_ports, &host);
    agent->host_rates = host_rates_new();
    agent->host_baseline = host_baseline_new(agent->registry);
    agent->fabric = fabric_service_new(agent->registry, agent->mad_ports,
                                       (struct runner_observer){on_sweep, agent});
    for (unsigned i = 0; i < READER_GROUPS; i++)
        agent->readers[i] = reader_service_new((struct reader_setting){reader_groups[i],
                                                                       SOURCE_READERS + i,
                                                                       agent->registry,
                                                                       agent->mad_ports,
                                                                       agent->fabric,
                                                                       {wake_alerts, agent}});
    agent->jobs = jobs_service_new(agent->registry, agent->fabric,
                                   (struct runner_observer){wake_alerts, agent});
    runner_observe(agent->runner, (struct runner_observer){on_reading, agent});
    agent_configure(agent, settings, inputs, false);
    /* They read their state file before any thread runs. What another thread allocated meanwhile
     * would lie scattered among the parsed text, and keep that memory from being given back. */
    for (size_t i = 0; inputs.alerts && i < READER_GROUPS; i++)
        reader_service_run_once(agent->readers[i], NULL);
    return inputs.alerts ? alert_service_start((struct alert_source){look, agent}, inputs.alerts,
                                               &agent->alerts)
                         : 0;
}

static void configure_readers(struct agent *agent, const struct settings *settings,
                              struct agent_purpose purpose)
{
    const struct baseline_config state = state_config(settings, purpose, PATIENCE_OF_THREAD);

    for (size_t i = 0; i < READER_GROUPS; i++) {
        struct reader_config config = settings->readers[i];

        config.enabled |= i == READERS_PHY && purpose.needs_phy;
        if (config.enabled && reader_groups[i]->needs_topology &&
            !fabric_service_is_on(agent->fabric)) {
            config.enabled = false;
            if (purpose.is_daemon)
                log_warning("collector.%s does nothing without collector.fabric",
                            reader_groups[i]->name);
        }
        reader_service_configure(agent->readers[i], config, &settings->runner.collectors.exclude,
                                 &state.folder);
    }
}

void agent_configure(struct agent *agent, const struct settings *settings,
                     struct agent_inputs inputs, bool host_changed)
{
    const struct runner_config host = host_config(settings, inputs.purpose);
    const struct baseline_config state = state_config(settings, inputs.purpose, PATIENCE_OF_SCRAPE);
    struct error mistake;

    if (fabric_plan_check(inputs.plan, &mistake))
        log_warning("%s", mistake.text);
    mad_ports_set_m_key(agent->mad_ports, inputs.m_key);
    mad_ports_set_timeout(agent->mad_ports, settings->mad_timeout_ms);
    host_baseline_configure(agent->host_baseline, &state, &host.collectors,
                            host.enabled[COLLECTOR_PORTS]);
    if (inputs.plan) {
        inputs.plan->cables = (struct cable_oracle){cable_speeds_at, agent->readers[READERS_PHY]};
        inputs.plan->routes = (struct route_oracle){last_routes, agent->readers[READERS_ROUTES]};
    }
    fabric_service_plan(agent->fabric, inputs.plan);
    configure_readers(agent, settings, inputs.purpose);
    jobs_service_configure(agent->jobs, inputs.slurmrestd);
    if (host_changed) {
        check_paths(&host);
        runner_configure(agent->runner, &host);
    }
    if (agent->alerts)
        alert_service_replan(agent->alerts, inputs.alerts);
}

/* Returns false if a thread is stuck, and what it may use has been left alone. */
static bool stop_and_free(struct agent *agent)
{
    /* It looks at all the rest, so if a disk holds it up, nothing can be freed. */
    if (agent->alerts && !alert_service_stop(agent->alerts))
        return false;

    partitions_interrupt(reader_service_roster(agent->readers[READERS_PARTITIONS]));
    /* The readers use the fabric service, which the host's readings use too. */
    for (size_t i = 0; i < READER_GROUPS; i++)
        if (!reader_service_stop(agent->readers[i]))
            return false;

    if (!jobs_service_stop(agent->jobs))
        return false;

    bool runner_stopped = runner_stop(agent->runner);
    bool fabric_stopped = fabric_service_stop(agent->fabric);

    host_baseline_free(agent->host_baseline);
    host_rates_free(agent->host_rates);
    /* A read that is stuck in a driver cannot be ended, and may wake up to use the rest. */
    if (!runner_stopped || !fabric_stopped || agent->is_in_use)
        return false;
    alert_service_free(agent->alerts);
    for (size_t i = 0; i < READER_GROUPS; i++)
        reader_service_free(agent->readers[i]);
    jobs_service_free(agent->jobs);
    mad_ports_free(agent->mad_ports);
    registry_free(agent->registry);
    return true;
}

void agent_fini(struct agent *agent)
{
    /* What is left on purpose stays within reach, so that a leak checker can tell it from a leak.
     */
    static struct agent abandoned __attribute__((used));

    if (!stop_and_free(agent))
        abandoned = *agent;
    (void)abandoned;
}

uint64_t agent_enabled(struct agent *agent)
{
    uint64_t enabled = runner_enabled(agent->runner);

    if (fabric_service_is_on(agent->fabric))
        enabled |= BIT(SOURCE_FABRIC);
    for (unsigned i = 0; i < READER_GROUPS; i++)
        if (reader_service_is_on(agent->readers[i]))
            enabled |= BIT(SOURCE_READERS + i);
    if (jobs_service_is_on(agent->jobs))
        enabled |= BIT(SOURCE_JOBS);
    return enabled;
}

const char *agent_source_name(unsigned source)
{
    if (source == SOURCE_JOBS)
        return JOBS_NAME;
    if (source >= SOURCE_READERS)
        return reader_groups[source - SOURCE_READERS]->name;
    return source == SOURCE_FABRIC ? FABRIC_NAME : all_collectors[source]->name;
}

bool agent_is_ready(struct agent *agent)
{
    return runner_is_ready(agent->runner) && fabric_service_is_ready(agent->fabric);
}
