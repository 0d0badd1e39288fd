#include "alerts/delivery/sink.h"

#include "collectors/base/clock.h"
#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/schema/agent.h"

enum { BATCH_SIZE = 64, FIRST_PAUSE_MS = 250, LONGEST_PAUSE_MS = 15000 };

/* A Date header has whole seconds, and takes a while to get here. */
enum { CLOCK_TOLERANCE_MS = 2000 };

struct queued {
    STAILQ_ENTRY(queued) link;
    json_t *event;
};

struct sink *sink_new(const struct sink_kind *kind, const char *url)
{
    struct sink *sink = mem_alloc(1, sizeof(*sink));

    sink->kind = kind;
    sink->url = mem_strdup(url);
    sink->shown = client_url_shown(url);
    sink->batch = json_array();
    sink->resends = json_array();
    STAILQ_INIT(&sink->queue);
    return sink;
}

/* The caller owns the result. */
static json_t *take_oldest(struct sink *sink)
{
    struct queued *oldest = STAILQ_FIRST(&sink->queue);
    json_t *event = oldest->event;

    STAILQ_REMOVE_HEAD(&sink->queue, link);
    sink->queue_length--;
    free(oldest);
    return event;
}

void sink_free(struct sink *sink)
{
    while (!STAILQ_EMPTY(&sink->queue))
        json_decref(take_oldest(sink));
    request_fini(&sink->request);
    json_decref(sink->batch);
    json_decref(sink->resends);
    free(sink->url);
    free(sink->shown);
    free(sink);
}

void sink_post(struct sink *sink, json_t *event)
{
    struct queued *queued = mem_alloc(1, sizeof(*queued));

    queued->event = json_incref(event);
    STAILQ_INSERT_TAIL(&sink->queue, queued, link);
    sink->queue_length++;
    while (sink->queue_length > sink->queue_limit && !STAILQ_EMPTY(&sink->queue)) {
        if (!sink->overflowing)
            log_warning(
                "%s %s: the queue has reached alerts.queue-limit, so its oldest alerts are dropped",
                sink->kind->name, sink->shown);
        sink->overflowing = true;
        sink->dropped++;
        json_decref(take_oldest(sink));
    }
}

size_t sink_backlog(const struct sink *sink)
{
    return sink->queue_length + (sink->is_resend ? 0 : json_array_size(sink->batch));
}

bool sink_is_idle(const struct sink *sink)
{
    return !json_array_size(sink->batch) && !json_array_size(sink->resends) && !sink->queue_length;
}

static void fill_batch(struct sink *sink)
{
    size_t resends = json_array_size(sink->resends);

    sink->is_resend = resends > 0;
    for (; resends > 0 && json_array_size(sink->batch) < BATCH_SIZE; resends--) {
        json_array_append(sink->batch, json_array_get(sink->resends, resends - 1));
        json_array_remove(sink->resends, resends - 1);
    }
    while (!sink->is_resend && !STAILQ_EMPTY(&sink->queue) &&
           json_array_size(sink->batch) < BATCH_SIZE) {
        json_t *first = json_array_get(sink->batch, 0);

        if (first && sink->kind->goes_with &&
            !sink->kind->goes_with(first, STAILQ_FIRST(&sink->queue)->event))
            break;
        json_array_append_new(sink->batch, take_oldest(sink));
    }
}

static bool clocks_differ(uint64_t one_ms, uint64_t other_ms)
{
    return llabs((int64_t)(one_ms - other_ms)) > CLOCK_TOLERANCE_MS;
}

/* Alertmanager ends an alert by its own clock, so where ours disagrees, its clock counts. But the
 * Date may be a proxy's, so it never makes an alert expire sooner. */
static struct sending_time receivers_time(const struct sink *sink, uint64_t now_ms,
                                          uint64_t lifetime_ms)
{
    uint64_t ours_ms = clock_wall_ms();
    uint64_t theirs_ms = now_ms + sink->clock_offset_ms;

    if (sink->clock_offset_ms && clocks_differ(ours_ms, theirs_ms))
        return (struct sending_time){theirs_ms,
                                     MAX(ours_ms, theirs_ms + CLOCK_TOLERANCE_MS) + lifetime_ms};
    return (struct sending_time){ours_ms, ours_ms + lifetime_ms};
}

/* Returns whether the batch bore the wrong time, and should go once more. */
static bool learn_receivers_clock(struct sink *sink, uint64_t now_ms)
{
    bool is_known = sink->kind->needs_resends && sink->request.date_ms;

    if (is_known)
        sink->clock_offset_ms = sink->request.date_ms - now_ms;
    sink->is_redated =
        is_known && !sink->is_redated && clocks_differ(sink->clock_offset_ms, sink->sent_offset_ms);
    return sink->is_redated;
}

bool sink_begin(struct sink *sink, uint64_t now_ms, uint64_t lifetime_ms)
{
    struct buf body = {0};

    if (sink->in_flight || sink_is_idle(sink) || now_ms < sink->retry_at_ms)
        return false;
    if (!json_array_size(sink->batch))
        fill_batch(sink);

    struct sending_time time = receivers_time(sink, now_ms, lifetime_ms);
    sink->sent_offset_ms = time.now_ms - now_ms;
    json_put(&body, sink->kind->body(sink->batch, time));
    request_prepare(&sink->request, sink->client, sink->url, buf_str(&body));
    buf_fini(&body);
    sink->in_flight = true;
    return true;
}

/* Sending the same again cannot help, and would hold up all that follows. */
static bool is_refusal(unsigned status)
{
    return status == 400 || status == 413 || status == 422;
}

bool sink_end(struct sink *sink, int code, uint64_t now_ms)
{
    unsigned status = request_status(&sink->request, code);
    size_t count = json_array_size(sink->batch);
    bool delivered = status / 100 == 2;

    sink->in_flight = false;
    if (delivered && learn_receivers_clock(sink, now_ms))
        return false;
    sink->failures += !delivered;
    if (!delivered && !is_refusal(status)) {
        if (!sink->pause_ms)
            log_warning("%s %s: cannot deliver alerts, and will try again: %s", sink->kind->name,
                        sink->shown, sink->request.problem);
        sink->pause_ms = MIN(MAX(2 * sink->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
        sink->retry_at_ms = now_ms + sink->pause_ms;
        /* It may come back with no memory. */
        sink->resend_at_ms = 0;
        return false;
    }
    if (!delivered)
        log_warning("%s %s has refused %zu alerts: %s", sink->kind->name, sink->shown, count,
                    sink->request.problem);
    else if (sink->pause_ms)
        log_info("%s %s takes alerts again", sink->kind->name, sink->shown);
    *(delivered ? &sink->delivered : &sink->dropped) += count;
    sink->pause_ms = 0;
    sink->overflowing &= sink->queue_length > 0;
    json_array_clear(sink->batch);
    return !sink->is_resend;
}

json_t *sink_undelivered(const struct sink *sink)
{
    json_t *events = sink->is_resend ? json_array() : json_copy(sink->batch);
    const struct queued *queued;

    STAILQ_FOREACH(queued, &sink->queue, link)
        json_array_append(events, queued->event);
    return events;
}

void sink_describe(const struct sink *sink, const char *receiver, struct snapshot *out)
{
    struct row row = snapshot_add_row(out, &sink_schema, KEY(sink->kind->name, receiver));

    if (sink->delivered || sink->failures)
        row_set(row, SINK_UP, !sink->pause_ms);
    row_set(row, SINK_DELIVERED, sink->delivered);
    row_set(row, SINK_FAILURES, sink->failures);
    row_set(row, SINK_DROPPED, sink->dropped);
    row_set(row, SINK_QUEUED, sink_backlog(sink));
}
