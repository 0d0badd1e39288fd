/* /api/v1/trace, the only route that sends anything into the fabric. */
#include "exporter/trace/trace.h"
#include "exporter/http/routes.h"
#include "exporter/trace/gate.h"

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
    if (!trace_gate_enter(site->traces))
        return reply_with_header(
            reply_text(MHD_HTTP_TOO_MANY_REQUESTS, "too many traces at once; try again\n"),
            MHD_HTTP_HEADER_RETRY_AFTER, "1");

    int err =
        trace_run(site->agent, alert_service_json(site->agent->alerts), targets, &trace, &error);
    trace_gate_leave(site->traces, trace.smps);
    return err ? refuse(err, &error) : reply_json(trace.json);
}
