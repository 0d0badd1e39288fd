/* ibwatch config: prints the settings in force, or checks them. */
#include "collectors/base/log.h"
#include "exporter/agent.h"
#include "exporter/bundle/bundle.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/output.h"
#include "exporter/unmatched.h"

static enum exit_status print_settings(const struct invocation *invocation)
{
    const struct bundle *bundle = invocation->bundle;
    struct buf text = {0};

    if (bundle)
        buf_put(&text, bundle->settings.data, bundle->settings.length);
    else
        settings_format_without_secrets(&invocation->settings, &text);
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
                                             : print_settings(invocation);
}
