/* ibwatch config: prints the settings in force, or checks them. */
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "exporter/agent.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/output.h"
#include "exporter/unmatched.h"

/* A URL with more than a host and a port is shown as in the log. That is no URL, so a copy of the
 * output is refused rather than sending alerts to the wrong place. */
static struct names without_secrets(const struct names *urls)
{
    struct names shown = {0};

    names_add_all(&shown, urls);
    for (size_t i = 0; i < shown.count; i++) {
        struct name *url = &shown.items[i];
        const char *rest = strpbrk(strstr(url->text, "://") + strlen("://"), "/?#");

        if (rest && strcmp(rest, "/") != 0) {
            char *host = client_url_shown(url->text);

            free(url->text);
            url->text = mem_format("%s/<hidden>", host);
            free(host);
        }
    }
    return shown;
}

static enum exit_status print_settings(const struct settings *settings)
{
    struct settings shown = *settings;
    struct buf text = {0};

    for (enum sink_id id = 0; id < SINK_KINDS; id++)
        shown.alerts.delivery.urls[id] = without_secrets(&settings->alerts.delivery.urls[id]);
    settings_format(&shown, &text);
    for (enum sink_id id = 0; id < SINK_KINDS; id++)
        names_fini(&shown.alerts.delivery.urls[id]);
    return output_print(&text);
}

static enum exit_status check_settings(const struct settings *settings)
{
    /* The fabric's files are checked whether or not its collector is on. */
    static const struct agent_purpose purpose = {.is_daemon = true, .fabric = FABRIC_ON};
    struct agent_inputs inputs = {0};
    struct buf text = {0};
    struct error error;

    bool is_wrong = http_config_check(&settings->web, &error) ||
                    agent_inputs_load(&inputs, settings, purpose, &error) ||
                    fabric_plan_check(inputs.plan, &error);
    agent_inputs_fini(&inputs);
    if (is_wrong) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }
    unmatched_devices_warn(&settings->runner.collectors);
    buf_put_str(&text, "The settings are valid.\n");
    return output_print(&text);
}

enum exit_status command_config(const struct invocation *invocation)
{
    return invocation->options[OPTION_CHECK] ? check_settings(&invocation->settings)
                                             : print_settings(&invocation->settings);
}
