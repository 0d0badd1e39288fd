#include "exporter/agent.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/simulator.h"
#include "collectors/mad/ports.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* Each costs the kernel a page, so not all of a very large host's files stay open. */
    MOST_KEPT_DESCRIPTORS = 8192,
    /* Left for connections, umad ports, sockets and files that are open for a moment. */
    RESERVED_DESCRIPTORS = 768,
};

static void budget_descriptors(void)
{
    struct rlimit limit;
    rlim_t wanted =
        simulator_is_loaded() ? SIMULATOR_FIRST_FD : MOST_KEPT_DESCRIPTORS + RESERVED_DESCRIPTORS;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;

    struct rlimit raised = {MIN(wanted, limit.rlim_max), limit.rlim_max};
    if (limit.rlim_cur < raised.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;

    rlim_t usable = MIN(limit.rlim_cur, wanted);
    sysfs_set_descriptor_budget((unsigned)(usable - MIN(usable, RESERVED_DESCRIPTORS)));

    /* Once there are threads, each doubling of the kernel's descriptor table stalls for 10 ms. */
    int high = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)MIN(usable, SIMULATOR_FIRST_FD) - 1);
    if (high >= 0)
        close(high);
}

/* A wrong path would otherwise look like a host without devices. */
static void check_paths(const struct runner_config *config)
{
    char *classes = mem_format("%s/class", config->collectors.sysfs);

    if (access(classes, R_OK | X_OK) != 0)
        log_warning("cannot read %s: %s. path.sysfs must name the host's sysfs", classes,
                    strerror(errno));
    free(classes);
}

int agent_inputs_load(struct agent_inputs *inputs, const struct settings *settings,
                      struct error *error)
{
    *inputs = (struct agent_inputs){0};

    int err = m_key_load(settings->fabric.m_key_file, &inputs->m_key, error);
    if (!err && settings->fabric.enabled)
        err = fabric_plan_load(&settings->fabric, &settings->runner.collectors, &settings->baseline,
                               &inputs->plan, error);
    return err;
}

static void on_reading(void *baseline)
{
    host_baseline_update(baseline, clock_wall_ms() / SECOND_MS);
}

void agent_init(struct agent *agent, const struct settings *settings, struct agent_inputs inputs)
{
    budget_descriptors();
    check_paths(&settings->runner);
    *agent = (struct agent){.registry = registry_new(), .mad_ports = mad_ports_new(umad_backend())};
    agent->runner =
        runner_new(all_collectors, agent->registry, agent->mad_ports, &settings->runner);
    agent->host_baseline = host_baseline_new(agent->registry);
    agent->fabric = fabric_service_new(agent->registry, agent->mad_ports);
    runner_observe(agent->runner, (struct runner_observer){on_reading, agent->host_baseline});
    agent_configure(agent, settings, inputs, false);
}

void agent_configure(struct agent *agent, const struct settings *settings,
                     struct agent_inputs inputs, bool host_changed)
{
    const struct runner_config *host = &settings->runner;

    mad_ports_set_m_key(agent->mad_ports, inputs.m_key);
    host_baseline_configure(agent->host_baseline, &settings->baseline, &host->collectors,
                            host->enabled[COLLECTOR_PORTS]);
    fabric_service_plan(agent->fabric, inputs.plan);
    if (host_changed) {
        check_paths(host);
        runner_configure(agent->runner, host);
    }
}

void agent_fini(struct agent *agent)
{
    bool fabric_stopped = fabric_service_stop(agent->fabric);

    /* A read that is stuck in a driver cannot be ended, and may wake up to use these. */
    if (!runner_stop(agent->runner) || !fabric_stopped)
        return;
    host_baseline_free(agent->host_baseline);
    mad_ports_free(agent->mad_ports);
    if (!agent->registry_in_use)
        registry_free(agent->registry);
}

uint64_t agent_enabled(struct agent *agent)
{
    return runner_enabled(agent->runner) |
           (fabric_service_is_on(agent->fabric) ? BIT(SOURCE_FABRIC) : 0);
}

const char *agent_source_name(unsigned source)
{
    return source == SOURCE_FABRIC ? FABRIC_NAME : all_collectors[source]->name;
}

bool agent_is_ready(struct agent *agent)
{
    return runner_is_ready(agent->runner) && fabric_service_is_ready(agent->fabric);
}

const struct snapshot *agent_collect(struct agent *agent, uint64_t sources, struct snapshot *own)
{
    if (!runner_refresh(agent->runner, sources)) {
        snapshot_release(own);
        return NULL;
    }
    fabric_service_expire(agent->fabric);

    struct row build = snapshot_add_row(own, &build_schema, NULL);
    row_set(build, BUILD_INFO, 1);
    row_set_label(build, BUILD_LABEL_VERSION, IBWATCH_VERSION);
    mad_ports_describe(agent->mad_ports, own);
    snapshot_seal(own);

    const struct snapshot *parts[] = {registry_acquire(agent->registry, sources), own};
    const struct snapshot *all = snapshot_merge(parts, COUNT_OF(parts));
    snapshot_release(parts[0]);
    snapshot_release(own);
    return all;
}
