/* /api/v1/trace, the only route that sends anything into the fabric. */
#include "exporter/trace/trace.h"
#include "exporter/http/gate.h"
#include "exporter/http/routes.h"

static struct reply refuse(int err, const struct error *error)
{
    return reply_with_line(err == -ENOENT     ? MHD_HTTP_NOT_FOUND
                           : err == -ENETDOWN ? MHD_HTTP_SERVICE_UNAVAILABLE
                                              : MHD_HTTP_BAD_REQUEST,
                           error->text);
}

struct reply answer_trace(struct site *site, struct MHD_Connection *connection)
{
    const char *const targets[] = {
        MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "from"),
        MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "to"),
    };
    struct trace trace;
    struct error error;

    if (!targets[0] || !*targets[0] || !targets[1] || !*targets[1])
        return reply_text(MHD_HTTP_BAD_REQUEST, "expected from=TARGET and to=TARGET\n");
    if (!(site_enabled(site) & BIT(SOURCE_FABRIC)))
        return refuse_without_fabric();
    if (!gate_enter(site->traces))
        return refuse_at_gate("too many traces at once; try again\n");

    int err =
        trace_run(site->agent, alert_service_json(site->agent->alerts), targets, &trace, &error);
    gate_leave(site->traces, trace.smps);
    return err ? refuse(err, &error) : reply_json(trace.json);
}
