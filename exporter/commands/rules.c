/* ibwatch rules: the alert rules, as a file for Prometheus. */
#include "alerts/prometheus/rule_file.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/output.h"

enum exit_status command_rules(const struct invocation *invocation)
{
    struct alert_policy *policy = policy_new(&invocation->settings.alerts.policy);
    struct buf text = {0};

    rule_file_write(policy, &text);
    policy_free(policy);
    return output_deliver(invocation, &text);
}
