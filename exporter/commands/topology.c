/* ibwatch topology: the fabric as it is cabled now. */
#include "exporter/topology/topology.h"
#include "collectors/base/log.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"

/* The command shows what is there now, so it neither reads nor changes what is remembered. */
static const struct agent_purpose purpose = {
    .state = STATE_UNUSED,
    .fabric = FABRIC_ON,
    .fabric_use = {.links_only = true, .declaration = DECLARATION_IGNORED},
};

enum exit_status command_topology(const struct invocation *invocation)
{
    const char *format_name = invocation->options[OPTION_FORMAT];
    enum topology_format format = TOPOLOGY_IBNETDISCOVER;
    enum exit_status status = EXIT_FAILED;
    struct agent agent;
    struct error error;

    if (format_name && !topology_format_parse(format_name, &format)) {
        log_error("--format: expected ibnetdiscover, json or dot, but got \"%.80s\"", format_name);
        return EXIT_USAGE;
    }
    if (one_shot_start(&agent, &invocation->settings, purpose, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }
    if (one_shot_sweep(&agent) == 0) {
        const struct snapshot *snapshot = registry_acquire(agent.registry, BIT(SOURCE_FABRIC));

        status = output_stream(invocation, topology_new(snapshot, format));
        snapshot_release(snapshot);
    }
    agent_fini(&agent);
    return status;
}
