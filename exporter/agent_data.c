/* What commands, routes and the alerts read from an agent. agent.c sets the agent up. */
#include "collectors/base/clock.h"
#include "collectors/base/json.h"
#include "exporter/agent.h"
#include "exporter/api/blindness.h"
#include "exporter/api/concerns.h"

#include <limits.h>
#include <unistd.h>

struct alert_input agent_alert_input(struct agent *agent)
{
    struct alert_input input = {.now_ms = clock_now_ms(), .wall_ms = clock_wall_ms()};

    fabric_service_expire(agent->fabric);
    input.awaited[SCOPE_HOST] = !agent->host_is_judged && runner_enabled(agent->runner);
    input.awaited[SCOPE_FABRIC] = !fabric_service_is_ready(agent->fabric);
    input.topology = fabric_service_topology(agent->fabric, &input.snapshot);
    input.jobs = jobs_service_jobs(agent->jobs);
    return input;
}

json_t *agent_links(struct agent *agent, json_t *report, const struct link_query *query)
{
    struct alert_input input = agent_alert_input(agent);
    json_t *links;

    concerns_add(report, &input);
    if (query->scope != LINKS_OF_HOST && fabric_service_is_on(agent->fabric)) {
        links = links_of_fabric(input.topology, report, query);
    } else {
        struct counter_table ports = host_rates_counters(agent->host_rates);

        links = links_of_host(&ports, report, query);
        counter_table_fini(&ports);
    }
    alert_input_release(input);
    json_decref(report);
    return links;
}

void agent_note_blindness(struct agent *agent, json_t *report)
{
    struct alert_input input = agent_alert_input(agent);
    json_t *cause = blindness_cause(&input);

    if (cause)
        json_object_set_new(report, "unknown", cause);
    alert_input_release(input);
}

json_t *agent_host_name(void)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host) - 1);
    return json_of_printable(host);
}

static void describe_self(struct agent *agent, struct snapshot *own)
{
    struct row build = snapshot_add_row(own, &build_schema, NULL);

    row_set(build, BUILD_INFO, 1);
    row_set_label(build, BUILD_LABEL_VERSION, IBWATCH_VERSION);
    mad_ports_describe(agent->mad_ports, own);
    snapshot_seal(own);
}

const struct table *agent_acquire_table(struct agent *agent, const struct table_schema *schema)
{
    if (schema == &build_schema || schema == &mad_schema) {
        struct snapshot *own = snapshot_new();

        describe_self(agent, own);
        return snapshot_trade_for_table(own, schema);
    }

    const struct table *table =
        snapshot_trade_for_table(registry_acquire(agent->registry, ALL_SOURCES), schema);
    return table ? table : snapshot_trade_for_table(alert_service_figures(agent->alerts), schema);
}

const struct snapshot *agent_collect(struct agent *agent, uint64_t sources, struct snapshot *own)
{
    if (!runner_refresh(agent->runner, sources)) {
        snapshot_release(own);
        return NULL;
    }
    fabric_service_expire(agent->fabric);
    describe_self(agent, own);

    const struct snapshot *parts[] = {registry_acquire(agent->registry, sources), own,
                                      agent->alerts ? alert_service_figures(agent->alerts)
                                                    : snapshot_new()};
    const struct snapshot *all = snapshot_merge(parts, COUNT_OF(parts));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        snapshot_release(parts[i]);
    return all;
}
