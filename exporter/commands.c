/* The commands that do one thing and end. */
#include "alerts/prometheus/rule_file.h"
#include "collectors/base/file.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/state_file.h"
#include "exporter/agent.h"
#include "exporter/command.h"
#include "exporter/exposition.h"
#include "exporter/progress.h"
#include "exporter/topology/topology.h"

#include <strings.h>
#include <unistd.h>

enum { PIECE_SIZE = 64 * 1024 };

static enum exit_status after_writing(int err, const char *where)
{
    /* A reader that has seen enough, like head, is no cause for words. */
    if (err && err != -EPIPE)
        log_error("cannot write %s: %s", where, strerror(-err));
    return err ? EXIT_FAILED : EXIT_OK;
}

enum exit_status command_print(struct buf *text)
{
    int err = file_write_all(STDOUT_FILENO, text->data, text->length);

    buf_fini(text);
    return after_writing(err, "to standard output");
}

static int fill_from_source(int fd, void *context)
{
    struct text_source *source = context;
    struct buf piece = {0};
    int err = 0;

    for (bool more = true; more && !err; piece.length = 0) {
        more = source->write(source, &piece, PIECE_SIZE);
        err = file_write_all(fd, piece.data, piece.length);
    }
    buf_fini(&piece);
    return err;
}

/* NULL for standard output. */
static const char *output_path(const struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];

    return path && strcmp(path, "-") != 0 ? path : NULL;
}

/* To --output or standard output. Ends the source. */
static enum exit_status deliver(const struct invocation *invocation, struct text_source *source)
{
    const char *path = output_path(invocation);
    int err = path ? file_replace_with(path, fill_from_source, source)
                   : fill_from_source(STDOUT_FILENO, source);

    source->free(source);
    return after_writing(err, path ? path : "to standard output");
}

int command_start_agent(struct agent *agent, const struct settings *settings, bool links_only,
                        struct error *error)
{
    struct agent_inputs inputs;

    if (agent_inputs_load(&inputs, settings, false, error))
        return -EINVAL;
    if (inputs.plan) {
        /* Our settings need not be the daemon's, whose baseline this may be. */
        inputs.plan->keeps_declaration = true;
        inputs.plan->counters = links_only ? 0 : inputs.plan->counters;
        inputs.plan->shard = links_only ? (struct shard){0, 1} : inputs.plan->shard;
    }
    return agent_init(agent, settings, inputs);
}

static bool start_agent(struct agent *agent, const struct settings *settings, bool links_only)
{
    struct error error;
    int err = command_start_agent(agent, settings, links_only, &error);

    if (err)
        log_error("%s", error.text);
    return !err;
}

int command_sweep(struct agent *agent)
{
    struct progress progress = progress_begin();
    int err =
        fabric_service_sweep(agent->fabric, (struct sweep_order){.progress = progress_show,
                                                                 .progress_context = &progress});

    progress_end(&progress);
    return err;
}

enum exit_status command_dump(struct invocation *invocation)
{
    struct agent agent;

    if (!start_agent(&agent, &invocation->settings, false))
        return EXIT_USAGE;

    bool swept = command_sweep(&agent) == 0 && fabric_service_sweeper(agent.fabric);
    const struct snapshot *snapshot = agent_collect(&agent, ALL_SOURCES, snapshot_new());
    enum exit_status status = deliver(invocation, exposition_new(snapshot, FORMAT_TEXT));
    snapshot_release(snapshot);
    if (swept && status == EXIT_OK)
        sweeper_reset_counters(fabric_service_sweeper(agent.fabric));
    agent_fini(&agent);
    return status;
}

enum exit_status command_rules(struct invocation *invocation)
{
    struct alert_policy *policy = policy_new(&invocation->settings.alerts.policy);
    const char *path = output_path(invocation);
    struct buf text = {0};

    rule_file_write(policy, &text);
    policy_free(policy);
    if (!path)
        return command_print(&text);

    int err = file_replace(path, text.data, text.length);
    buf_fini(&text);
    return after_writing(err, path);
}

enum exit_status command_topology(struct invocation *invocation)
{
    struct settings *settings = &invocation->settings;
    const char *format_name = invocation->options[OPTION_FORMAT];
    enum topology_format format = TOPOLOGY_IBNETDISCOVER;
    enum exit_status status = EXIT_FAILED;
    struct agent agent;

    if (format_name && !topology_format_parse(format_name, &format)) {
        log_error("--format: expected ibnetdiscover, json or dot, but got \"%.80s\"", format_name);
        return EXIT_USAGE;
    }
    /* It shows what is there now, so it neither reads nor changes what is remembered. */
    settings->fabric.enabled = true;
    *settings->fabric.topology = *settings->baseline.folder = '\0';
    if (!start_agent(&agent, settings, true))
        return EXIT_USAGE;
    if (command_sweep(&agent) == 0) {
        const struct snapshot *snapshot = registry_acquire(agent.registry, BIT(SOURCE_FABRIC));

        status = deliver(invocation, topology_new(snapshot, format));
        snapshot_release(snapshot);
    }
    agent_fini(&agent);
    return status;
}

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

    char *colon = strrchr(target->name, ':');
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
        if (command_sweep(agent))
            return error_set(error,
                             "the fabric cannot be seen from here, so its baseline is unchanged");
        err = sweeper_accept(fabric_service_sweeper(agent->fabric), target->fabric, &ends, error);
        buf_printf(report, "Fabric ports taken as normal: %zu\n", ends);
    }
    if (!err && target->name && ports + ends == 0)
        return error_set(error, "%.80s has no such port, now or in the baseline", target->name);
    return err;
}

enum exit_status command_accept(struct invocation *invocation)
{
    struct settings *settings = &invocation->settings;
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
    /* A daemon may watch the fabric with flags that we were not given. */
    settings->fabric.enabled =
        !target.host.device && (settings->fabric.enabled || target.fabric.guid ||
                                fabric_state_exists(settings->baseline.folder));
    if (start_agent(&agent, settings, true)) {
        int err = accept_target(&agent, &target, &report, &error);

        agent_fini(&agent);
        if (err)
            log_error("%s", error.text);
        status = err ? EXIT_FAILED : command_print(&report);
    }
    buf_fini(&report);
    free(target.name);
    return status;
}

/* One that has more than a host and a port is shown as in the log. That is no URL, so a copy of the
 * output is refused rather than sending alerts to the wrong place. */
static void hide_url_secrets(struct names *urls)
{
    for (size_t i = 0; i < urls->count; i++) {
        struct name *url = &urls->items[i];
        const char *rest = strpbrk(strstr(url->text, "://") + strlen("://"), "/?#");

        if (rest && strcmp(rest, "/") != 0) {
            char *shown = client_url_shown(url->text);

            free(url->text);
            url->text = mem_format("%s/<hidden>", shown);
            free(shown);
        }
    }
}

enum exit_status command_config(struct invocation *invocation)
{
    struct agent_inputs inputs;
    struct buf text = {0};
    struct error error;

    if (!invocation->options[OPTION_CHECK]) {
        for (enum sink_id id = 0; id < SINK_KINDS; id++)
            hide_url_secrets(&invocation->settings.alerts.delivery.urls[id]);
        settings_format(&invocation->settings, &text);
        return command_print(&text);
    }
    /* The fabric's files are checked whether or not it is on. */
    invocation->settings.fabric.enabled = true;
    if (http_config_check(&invocation->settings.web, &error) ||
        agent_inputs_load(&inputs, &invocation->settings, true, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }
    agent_inputs_fini(&inputs);
    buf_put_str(&text, "The settings are valid.\n");
    return command_print(&text);
}
