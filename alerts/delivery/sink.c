#include "alerts/delivery/sink.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/schema/agent.h"
#include "collectors/state/errand.h"

enum {
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 15000,
    ERRAND_POLL_MS = 50,
    MISSED_RESENDS = 4, /* after which Alertmanager takes an alert as resolved */
};

/* A Date header has whole seconds, and takes a while to get here. */
enum { CLOCK_TOLERANCE_MS = 2000 };

static void free_shipment(void *job)
{
    struct shipment *shipment = job;

    request_fini(&shipment->request);
    buf_fini(&shipment->body);
    free(shipment->address);
    free(shipment);
}

struct sink *sink_new(const struct sink_kind *kind, const char *address)
{
    struct sink *sink = mem_alloc(1, sizeof(*sink));

    sink->kind = kind;
    sink->shown = kind->transport->show(address);
    sink->queue = queue_new();
    sink->batch = json_array();
    sink->resends = json_object();
    sink->untold = json_object();
    sink->untold_changes = json_object();
    sink->shipment = mem_alloc(1, sizeof(*sink->shipment));
    sink->shipment->address = mem_strdup(address);
    sink->errand =
        errand_new("ibwatch-send", kind->transport->perform, free_shipment, sink->shipment);
    return sink;
}

void sink_free(struct sink *sink)
{
    errand_free(sink->errand);
    queue_free(sink->queue);
    json_decref(sink->batch);
    json_decref(sink->resends);
    json_decref(sink->untold);
    json_decref(sink->untold_changes);
    free(sink->shown);
    free(sink);
}

static struct short_text key_of(const struct alert *alert)
{
    return text_of_guid(alert->fingerprint);
}

static bool is_untold(const struct sink *sink, const struct alert *alert)
{
    return json_object_get(sink->untold, key_of(alert).text) != NULL;
}

static void set_untold(struct sink *sink, const struct alert *alert, bool untold)
{
    json_object_set_new(sink->untold_changes, key_of(alert).text,
                        untold ? json_true() : json_null());
    if (untold)
        json_object_set_new(sink->untold, key_of(alert).text, json_true());
    else
        json_object_del(sink->untold, key_of(alert).text);
}

static bool should_be_told(const struct sink *sink, const struct alert *alert)
{
    return alert->state == ALERT_FIRING && !alert->silence.id && !alert->is_ignored &&
           (alert_severity(alert) > SEVERITY_INFO || !sink->kind->is_for_people ||
            sink->plan->sends_info);
}

static void enqueue(struct sink *sink, const struct alert *alert, json_t *event)
{
    if (is_untold(sink, alert))
        set_untold(sink, alert, false);
    json_object_del(sink->resends, key_of(alert).text);
    if (queue_add(sink->queue, event, alert->fingerprint, sink->plan->queue_limit, clock_now_ms()))
        return;
    if (!sink->overflowing)
        log_warning("%s %s: the queue has reached alerts.queue-limit, so changes that undo each "
                    "other are dropped",
                    sink->kind->name, sink->shown);
    sink->overflowing = true;
    sink->dropped += 2;
}

void sink_post(struct sink *sink, const struct alert *alert, json_t *event)
{
    bool fires = alert->state == ALERT_FIRING;

    if (fires ? should_be_told(sink, alert) : !is_untold(sink, alert))
        enqueue(sink, alert, event);
    else
        set_untold(sink, alert, fires);
}

static void note_untold(void *sink, const struct alert *alert)
{
    if (alert->state == ALERT_FIRING)
        set_untold(sink, alert, true);
}

void sink_meet(struct sink *sink, const struct alert_engine *engine)
{
    if (!sink->is_known)
        alert_engine_visit(engine, (struct alert_visitor){note_untold, sink});
    sink->is_known = true;
}

static void tell_if_due(void *sink, const struct alert *alert)
{
    if (!should_be_told(sink, alert) || !is_untold(sink, alert))
        return;

    json_t *event = alert_event(alert, clock_wall_ms());
    enqueue(sink, alert, event);
    json_decref(event);
}

void sink_catch_up(struct sink *sink, const struct alert_engine *engine)
{
    if (json_object_size(sink->untold))
        alert_engine_visit(engine, (struct alert_visitor){tell_if_due, sink});
}

/* A resend must not overtake news of the same alert. */
static void add_resend(void *context, const struct alert *alert)
{
    struct sink *sink = context;

    if (alert->state == ALERT_FIRING && !is_untold(sink, alert) &&
        !queue_holds(sink->queue, alert->fingerprint))
        json_object_set_new(sink->resends, key_of(alert).text, alert_event(alert, clock_wall_ms()));
}

static uint64_t round_due_ms(const struct sink *sink)
{
    return sink->kind->needs_resends && !json_object_size(sink->resends) ? sink->resend_at_ms
                                                                         : UINT64_MAX;
}

static uint64_t request_due_ms(const struct sink *sink)
{
    uint64_t since_ms = queue_waiting_since_ms(sink->queue);
    uint64_t wait_ms = sink->kind->is_for_people ? sink->plan->group_wait_ms : 0;

    if (json_array_size(sink->batch) || json_object_size(sink->resends))
        return sink->retry_at_ms;
    return since_ms == UINT64_MAX ? UINT64_MAX : since_ms + wait_ms;
}

uint64_t sink_due_ms(const struct sink *sink, uint64_t now_ms)
{
    if (sink->in_flight)
        return sink->kind->transport->perform ? now_ms + ERRAND_POLL_MS : UINT64_MAX;
    return MIN(round_due_ms(sink), request_due_ms(sink));
}

/* Resends and news take turns, so that neither can starve the other. */
static void fill_batch(struct sink *sink)
{
    const char *key;
    json_t *event;
    void *next;

    sink->is_resend =
        json_object_size(sink->resends) && (!sink->is_resend || !queue_length(sink->queue));
    if (!sink->is_resend) {
        queue_begin_batch(sink->queue, sink->kind, sink->batch);
        return;
    }
    json_object_foreach_safe(sink->resends, next, key, event)
    {
        if (json_array_size(sink->batch) == sink->kind->batch_size)
            break;
        json_array_append(sink->batch, event);
        json_object_del(sink->resends, key);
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
    bool is_known = sink->kind->needs_resends && sink->shipment->request.date_ms;

    if (is_known)
        sink->clock_offset_ms = sink->shipment->request.date_ms - now_ms;
    sink->is_redated =
        is_known && !sink->is_redated && clocks_differ(sink->clock_offset_ms, sink->sent_offset_ms);
    return sink->is_redated;
}

static void pack(struct sink *sink, uint64_t now_ms)
{
    const struct sink_kind *kind = sink->kind;
    struct sending_time time =
        receivers_time(sink, now_ms, MISSED_RESENDS * sink->plan->resend_interval_ms);

    sink->sent_offset_ms = time.now_ms - now_ms;
    kind->put_body(sink->batch, time, &sink->shipment->body);
    if (kind->transport->prepare)
        kind->transport->prepare(sink->shipment, sink->plan->clients[kind - all_sink_kinds],
                                 sink->plan);
}

bool sink_begin(struct sink *sink, const struct alert_engine *engine, uint64_t now_ms)
{
    if (sink->in_flight)
        return false;
    if (now_ms >= round_due_ms(sink)) {
        alert_engine_visit(engine, (struct alert_visitor){add_resend, sink});
        sink->resend_at_ms = now_ms + sink->plan->resend_interval_ms;
    }
    if (now_ms < request_due_ms(sink))
        return false;
    if (!json_array_size(sink->batch))
        fill_batch(sink);
    pack(sink, now_ms);
    sink->in_flight = true;
    if (!sink->kind->transport->perform)
        return true;
    errand_start(sink->errand);
    return false;
}

static void pause_after_failure(struct sink *sink, uint64_t now_ms)
{
    if (!sink->pause_ms)
        log_warning("%s %s: cannot deliver alerts, and will try again: %s", sink->kind->name,
                    sink->shown, sink->shipment->request.problem);
    sink->pause_ms = MIN(MAX(2 * sink->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    sink->retry_at_ms = now_ms + sink->pause_ms;
    /* It may come back with no memory. */
    sink->resend_at_ms = 0;
}

void sink_end(struct sink *sink, uint64_t now_ms)
{
    size_t count = json_array_size(sink->batch);
    bool delivered = sink->shipment->outcome == OUTCOME_TAKEN;

    sink->in_flight = false;
    buf_fini(&sink->shipment->body);
    if (delivered && learn_receivers_clock(sink, now_ms))
        return;
    sink->failures += !delivered;
    if (sink->shipment->outcome == OUTCOME_FAILED) {
        pause_after_failure(sink, now_ms);
        return;
    }
    if (!delivered)
        log_warning("%s %s has refused %zu alerts: %s", sink->kind->name, sink->shown, count,
                    sink->shipment->request.problem);
    else if (sink->pause_ms)
        log_info("%s %s takes alerts again", sink->kind->name, sink->shown);
    *(delivered ? &sink->delivered : &sink->dropped) += count;
    json_array_clear(sink->batch);
    queue_end_batch(sink->queue);
    sink->pause_ms = 0;
    sink->overflowing &= queue_length(sink->queue) > 0;
}

void sink_poll(struct sink *sink, uint64_t now_ms)
{
    if (sink->in_flight && sink->kind->transport->perform && errand_wait(sink->errand, 0))
        sink_end(sink, now_ms);
}

static json_t *new_item(const struct sink *sink)
{
    return json_pack("{ss sI}", "sink", sink->kind->name, "url_hash",
                     (json_int_t)text_hash(sink->shipment->address));
}

json_t *sink_save(const struct sink *sink)
{
    json_t *item = new_item(sink);

    queue_save(sink->queue, item);
    json_object_set(item, "untold", sink->untold);
    return item;
}

bool sink_restore(struct sink *sink, json_t *item)
{
    if (strcmp(json_string_value(json_object_get(item, "sink")), sink->kind->name) != 0 ||
        json_integer_value(json_object_get(item, "url_hash")) != text_hash(sink->shipment->address))
        return false;
    sink->is_known = true;
    queue_restore(sink->queue, json_object_get(item, "events"));
    json_object_update(sink->untold, json_object_get(item, "untold"));
    return true;
}

json_t *sink_take_changes(struct sink *sink, bool *has_any)
{
    json_t *item = new_item(sink);
    json_t *events = queue_take_changes(sink->queue);

    *has_any |= json_object_size(events) || json_object_size(sink->untold_changes);
    json_object_set_new(item, "events", events);
    json_object_set_new(item, "untold", sink->untold_changes);
    sink->untold_changes = json_object();
    return item;
}

void sink_describe(const struct sink *sink, const char *receiver, struct snapshot *out)
{
    struct row row = snapshot_add_row(out, &sink_schema, KEY(sink->kind->name, receiver));

    if (sink->delivered || sink->failures)
        row_set(row, SINK_UP, !sink->pause_ms);
    row_set(row, SINK_DELIVERED, sink->delivered);
    row_set(row, SINK_FAILURES, sink->failures);
    row_set(row, SINK_DROPPED, sink->dropped);
    row_set(row, SINK_QUEUED, queue_length(sink->queue));
}
