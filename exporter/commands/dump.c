/* ibwatch dump: one reading, as Prometheus text. */
#include "collectors/base/log.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"
#include "exporter/exposition.h"
#include "exporter/unmatched.h"

static const struct agent_purpose purpose = {.state = STATE_WRITTEN,
                                             .fabric_use.declaration = DECLARATION_TRIED};

enum exit_status command_dump(const struct invocation *invocation)
{
    struct agent agent;
    struct error error;

    if (one_shot_start(&agent, &invocation->settings, purpose, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }

    int err = one_shot_sweep(&agent);
    one_shot_read(&agent);

    const struct snapshot *snapshot = agent_collect(&agent, ALL_SOURCES, snapshot_new());
    unmatched_targets_warn(&agent, &invocation->settings);

    enum exit_status status = output_stream(invocation, exposition_new(snapshot, FORMAT_TEXT));
    snapshot_release(snapshot);
    if (!err && status == EXIT_OK && fabric_service_sweeper(agent.fabric))
        sweeper_reset_counters(fabric_service_sweeper(agent.fabric));
    agent_fini(&agent);
    /* A collector that fails shows in the output, but nodes that were never asked do not. */
    return err == -ETIME ? EXIT_FAILED : status;
}
