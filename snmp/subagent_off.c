/* Takes the place of all that needs net-snmp, in a build with IBWATCH_SNMP=OFF. */
#include "snmp/subagent.h"

const char *subagent_check_library(void)
{
    return "an empty value, as this ibwatch was built without SNMP";
}

void subagent_prepare_environment(void)
{
}

int subagent_start(const struct snmp_config *config, struct mib_source source,
                   struct subagent **started, struct error *error)
{
    (void)config, (void)source, (void)started;
    return error_set(error, "this ibwatch was built without SNMP");
}

struct alert_listener subagent_listener(struct subagent *subagent)
{
    (void)subagent;
    return (struct alert_listener){0};
}

bool subagent_stop(struct subagent *subagent)
{
    return !subagent;
}
