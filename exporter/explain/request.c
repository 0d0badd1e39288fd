#include "collectors/base/moment.h"
#include "exporter/explain/explain.h"

int explain_request_take(struct explain_request *request, const char *name, const char *value,
                         uint64_t now_ms, struct error *error)
{
    static const char *const as_for_events[] = {"target", "since", "until"};

    if (strcmp(name, "job") == 0)
        return job_id_take(name, value, &request->job, error);
    if (text_is_among(name, as_for_events, COUNT_OF(as_for_events)))
        return event_request_take(&request->events, name, value, now_ms, error);
    return error_set(error, "expected job, target, since or until");
}

int explain_request_check(const struct explain_request *request, uint64_t now_ms,
                          struct error *error)
{
    const struct event_query *query = &request->events.query;

    if (!request->job.id == !query->targets.count)
        return error_set(error, "expected either a job's ID or targets, such as node[010-025]");
    if (query->since_ms >= now_ms)
        return error_set(error, "the start, %s, is not in the past",
                         text_of_moment(query->since_ms).text);
    return 0;
}

void explain_request_put(const struct explain_request *request, struct buf *out)
{
    const struct event_query *query = &request->events.query;

    if (request->job.id)
        buf_printf(out, "job=%s", job_key_text(request->job).text);
    for (size_t i = 0; i < query->targets.count; i++) {
        buf_put_str(out, i ? "&target=" : "target=");
        text_put_percent_encoded(out, query->targets.items[i].text);
    }
    event_request_put_times(&request->events, out);
}
