#include "alerts/delivery/courier.h"

#include "alerts/delivery/sink.h"
#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/client/libcurl.h"

#include <poll.h>

struct courier {
    struct delivery_plan *plan;
    CURLM *multi; /* NULL until there is an HTTP request, as TLS libraries take memory */
    struct sink *sinks[SINK_KINDS * MOST_RECEIVERS + 1]; /* ended by NULL */
    bool has_dismissed;                                  /* since the last courier_take_changes() */
};

#define FOR_EACH_SINK(sink, courier)                                                               \
    for (struct sink *const *at_ = (courier)->sinks; ((sink) = *at_); at_++)

struct courier *courier_new(void)
{
    return mem_alloc(1, sizeof(struct courier));
}

static bool is_with_multi(const struct sink *sink)
{
    return sink->in_flight && !sink->kind->transport->perform;
}

static void dismiss(const struct courier *courier, struct sink *sink)
{
    if (is_with_multi(sink))
        curl.multi_remove_handle(courier->multi, sink->shipment->request.handle);
    sink_free(sink);
}

void courier_free(struct courier *courier)
{
    struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        dismiss(courier, sink);
    if (courier->multi)
        curl.multi_cleanup(courier->multi);
    delivery_plan_free(courier->plan);
    free(courier);
}

static void log_abandoned(const char *kind, size_t count)
{
    if (count > 0)
        log_warning("a receiver (%s) is no longer in the settings; the %zu changes of alerts that "
                    "it had yet to take are dropped",
                    kind, count);
}

static struct sink *find_sink(const struct courier *courier, const struct sink_kind *kind,
                              const char *address)
{
    struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        if (sink->kind == kind && strcmp(sink->shipment->address, address) == 0)
            break;
    return sink;
}

void courier_replan(struct courier *courier, struct delivery_plan *plan)
{
    struct courier next = {plan, courier->multi, {0}, courier->has_dismissed};
    size_t count = 0;
    struct sink *sink;

    for (enum sink_id id = 0; id < SINK_KINDS; id++) {
        for (size_t i = 0; i < plan->addresses[id].count; i++) {
            const char *address = plan->addresses[id].items[i].text;

            sink = find_sink(courier, &all_sink_kinds[id], address);
            next.sinks[count++] = sink = sink ? sink : sink_new(&all_sink_kinds[id], address);
            sink->plan = plan;
            sink->retry_at_ms = sink->resend_at_ms = 0;
        }
    }
    FOR_EACH_SINK(sink, courier) {
        if (find_sink(&next, sink->kind, sink->shipment->address))
            continue;
        log_abandoned(sink->kind->name, queue_length(sink->queue));
        dismiss(courier, sink);
        next.has_dismissed = true;
    }
    delivery_plan_free(courier->plan);
    *courier = next;
}

void courier_post(struct courier *courier, const struct alert *alert)
{
    json_t *event = *courier->sinks ? alert_event(alert, clock_wall_ms()) : NULL;
    struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        sink_post(sink, alert, event);
    json_decref(event);
}

void courier_meet_newcomers(struct courier *courier, const struct alert_engine *engine)
{
    struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        sink_meet(sink, engine);
}

void courier_catch_up(struct courier *courier, const struct alert_engine *engine)
{
    struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        sink_catch_up(sink, engine);
}

void courier_dispatch(struct courier *courier, const struct alert_engine *engine)
{
    struct sink *sink;

    FOR_EACH_SINK(sink, courier) {
        if (!sink_begin(sink, engine, clock_now_ms()))
            continue;
        if (!courier->multi && !(courier->multi = curl.multi_init()))
            abort(); /* out of memory */
        curl.multi_add_handle(courier->multi, sink->shipment->request.handle);
    }
}

void courier_collect(struct courier *courier)
{
    struct sink *sink;
    int count;

    FOR_EACH_SINK(sink, courier)
        sink_poll(sink, clock_now_ms());
    if (!courier->multi)
        return;
    curl.multi_perform(courier->multi, &count);
    for (const CURLMsg *message; (message = curl.multi_info_read(courier->multi, &count));) {
        CURL *handle = message->easy_handle;
        CURLcode code = message->data.result;

        curl.multi_remove_handle(courier->multi, handle);
        FOR_EACH_SINK(sink, courier) {
            if (!is_with_multi(sink) || sink->shipment->request.handle != handle)
                continue;
            http_conclude(sink->shipment, (int)code);
            sink_end(sink, clock_now_ms());
        }
    }
}

void courier_wait(struct courier *courier, int fd, uint64_t timeout_ms)
{
    uint64_t now_ms = clock_now_ms();
    const struct sink *sink;

    FOR_EACH_SINK(sink, courier) {
        uint64_t due_ms = sink_due_ms(sink, now_ms);

        if (fd >= 0 || sink->in_flight)
            timeout_ms = MIN(timeout_ms, due_ms - MIN(due_ms, now_ms));
    }
    if (courier->multi)
        curl.multi_poll(courier->multi, &(struct curl_waitfd){fd, CURL_WAIT_POLLIN, 0}, fd >= 0,
                        (int)timeout_ms, NULL);
    else
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)timeout_ms);
}

bool courier_awaits_receipt(const struct courier *courier)
{
    const struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        if (sink->in_flight && !sink->kind->needs_resends)
            break;
    return sink != NULL;
}

json_t *courier_undelivered(const struct courier *courier)
{
    json_t *list = json_array();
    const struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        json_array_append_new(list, sink_save(sink));
    return list;
}

void courier_restore(struct courier *courier, json_t *item)
{
    struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        if (sink_restore(sink, item))
            return;
    log_abandoned(json_string_value(json_object_get(item, "sink")),
                  json_array_size(json_object_get(item, "events")));
}

json_t *courier_take_changes(struct courier *courier, bool *has_any)
{
    json_t *list = json_array();
    struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        json_array_append_new(list, sink_take_changes(sink, has_any));
    *has_any |= courier->has_dismissed;
    courier->has_dismissed = false;
    return list;
}

void courier_describe(const struct courier *courier, struct snapshot *out)
{
    for (struct sink *const *sink = courier->sinks; *sink; sink++) {
        unsigned number = 1;

        /* Webhooks on one host differ only in their paths, which stay hidden. */
        for (struct sink *const *earlier = courier->sinks; earlier < sink; earlier++)
            number +=
                (*earlier)->kind == (*sink)->kind && strcmp((*earlier)->shown, (*sink)->shown) == 0;

        char *receiver =
            number > 1 ? mem_format("%s#%u", (*sink)->shown, number) : mem_strdup((*sink)->shown);
        sink_describe(*sink, receiver, out);
        free(receiver);
    }
}
