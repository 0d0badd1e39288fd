/* ibwatch accept: takes the present state as normal. */
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/baseline/state_file.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"

#include <strings.h>

/* What the word after `accept` names. */
struct target {
    char *name; /* NULL for everything */
    struct host_scope host;
    struct fabric_scope fabric;
};

static bool parse_target(const char *word, struct target *target)
{
    uint64_t port = 0;

    *target = (struct target){.name = word ? mem_strdup(word) : NULL};
    if (!word)
        return true;

    /* The colons of mlx5_0@0000:3b:00.0 are the slot's. */
    char *colon = strchr(word, '@') ? NULL : strrchr(target->name, ':');
    if (colon) {
        *colon = '\0';
        if (!parse_u64(colon + 1, &port) || port == 0 || port >= UINT8_MAX)
            return false;
    }
    target->fabric.port = (unsigned)port;
    if (strncasecmp(word, "0x", 2) == 0)
        return parse_u64(target->name, &target->fabric.guid) && target->fabric.guid;
    target->host = (struct host_scope){target->name, colon ? colon + 1 : NULL};
    return true;
}

static struct agent_purpose purpose_of(const struct target *target, const struct settings *settings)
{
    struct agent_purpose purpose = {
        .state = STATE_WRITTEN,
        .fabric_use = {.links_only = true, .declaration = DECLARATION_TRIED},
    };

    /* A daemon may watch the fabric with flags that this command was not given. */
    if (target->host.device)
        purpose.fabric = FABRIC_OFF;
    else if (target->fabric.guid || fabric_state_exists(settings->baseline.folder.path))
        purpose.fabric = FABRIC_ON;
    return purpose;
}

static int accept_target(struct agent *agent, const struct target *target, struct buf *report,
                         struct error *error)
{
    size_t ports = 0;
    size_t ends = 0;
    int err = 0;

    if (!target->fabric.guid) {
        runner_refresh(agent->runner, ALL_SOURCES);
        err = host_baseline_accept(agent->host_baseline, target->host, &ports, error);
        buf_printf(report, "Host ports taken as normal: %zu\n", ports);
    }
    if (!err && fabric_service_is_on(agent->fabric)) {
        if (one_shot_sweep(agent))
            return error_set(
                error, "the whole fabric cannot be seen from here, so its baseline is unchanged");
        err = sweeper_accept(fabric_service_sweeper(agent->fabric), target->fabric, &ends, error);
        buf_printf(report, "Fabric ports taken as normal: %zu\n", ends);
    }
    if (!err && target->name && ports + ends == 0)
        return error_set(error, "%.80s has no such port, now or in the baseline", target->name);
    return err;
}

enum exit_status command_accept(const struct invocation *invocation)
{
    const struct settings *settings = &invocation->settings;
    enum exit_status status = EXIT_USAGE;
    struct buf report = {0};
    struct target target;
    struct agent agent;
    struct error error;

    if (!parse_target(invocation->operand, &target)) {
        log_error("expected GUID[:PORT] or DEVICE[:PORT], but got \"%.80s\"", invocation->operand);
        free(target.name);
        return status;
    }
    if (one_shot_start(&agent, settings, purpose_of(&target, settings), &error)) {
        log_error("%s", error.text);
    } else {
        int err = accept_target(&agent, &target, &report, &error);

        agent_fini(&agent);
        if (err)
            log_error("%s", error.text);
        status = err ? EXIT_FAILED : output_print(&report);
    }
    buf_fini(&report);
    free(target.name);
    return status;
}
