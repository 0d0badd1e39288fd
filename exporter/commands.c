/* The commands that do one thing and end. */
#include "alerts/prometheus/rule_file.h"
#include "collectors/base/file.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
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

/* To --output or standard output. Frees the source. */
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
    *settings->fabric.topology = *settings->baseline.folder.path = '\0';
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
