#include "exporter/agent.h"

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

void agent_check_paths(const struct runner_config *config)
{
    char *classes = mem_format("%s/class", config->collectors.sysfs);

    if (access(classes, R_OK | X_OK) != 0)
        log_warning("cannot read %s: %s. path.sysfs must name the host's sysfs", classes,
                    strerror(errno));
    free(classes);
}

void agent_init(struct agent *agent, const struct runner_config *config)
{
    budget_descriptors();
    agent_check_paths(config);
    *agent = (struct agent){.registry = registry_new(), .mad_ports = mad_ports_new(umad_backend())};
    agent->runner = runner_new(all_collectors, agent->registry, agent->mad_ports, config);
}

void agent_fini(struct agent *agent)
{
    /* A read that is stuck in a driver cannot be ended, and may wake up to use these. */
    if (!runner_stop(agent->runner))
        return;
    mad_ports_free(agent->mad_ports);
    if (!agent->registry_in_use)
        registry_free(agent->registry);
}

const struct snapshot *agent_collect(struct agent *agent, uint64_t sources, struct snapshot *own)
{
    runner_refresh(agent->runner, sources);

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
