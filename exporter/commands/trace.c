#include "exporter/commands/commands.h"

enum exit_status command_trace(const struct invocation *invocation)
{
    (void)invocation;
    return EXIT_UNKNOWN;
}

enum exit_status command_trace_refuse(const struct invocation *invocation,
                                      const struct error *error)
{
    (void)invocation;
    (void)error;
    return EXIT_UNKNOWN;
}
