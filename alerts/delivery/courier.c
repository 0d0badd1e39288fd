#include "alerts/delivery/courier.h"

#include "alerts/delivery/libcurl.h"
#include "alerts/delivery/sink.h"
#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <poll.h>

enum {
    MOST_URLS = 16,     /* of one kind */
    MISSED_RESENDS = 4, /* after which Alertmanager takes an alert as resolved */
};

struct delivery_plan {
    struct names urls[SINK_KINDS];
    struct client *clients[SINK_KINDS];
    uint64_t resend_interval_ms;
    size_t queue_limit;
};

struct courier {
    struct delivery_plan *plan;
    CURLM *multi; /* NULL until there is a sink, as TLS libraries take memory */
    struct sink *sinks[SINK_KINDS * MOST_URLS + 1]; /* ended by NULL */
};

#define FOR_EACH_SINK(sink, courier)                                                               \
    for (struct sink *const *at_ = (courier)->sinks; ((sink) = *at_); at_++)

int delivery_plan_load(const struct delivery_config *config, struct delivery_plan **plan,
                       struct error *error)
{
    struct delivery_plan *loaded = mem_alloc(1, sizeof(*loaded));
    int err = 0;

    loaded->resend_interval_ms = config->resend_interval_ms;
    loaded->queue_limit = config->queue_limit;
    for (enum sink_id id = 0; !err && id < SINK_KINDS; id++) {
        const struct sink_kind *kind = &all_sink_kinds[id];

        for (size_t i = 0; i < config->urls[id].count; i++) {
            const char *given = config->urls[id].items[i].text;
            char *url = kind->path ? client_url_with(given, kind->path) : mem_strdup(given);

            if (!names_contain(&loaded->urls[id], url))
                names_add(&loaded->urls[id], url, 0);
            free(url);
        }
        if (loaded->urls[id].count > MOST_URLS)
            err = error_set(error, "alerts.%s: more than the limit of %d URLs", kind->name,
                            MOST_URLS);
        else if (client_new(&config->client, config->credentials_files[id], &loaded->clients[id],
                            error))
            err = error_set(error, "alerts: %s", error->text);
    }
    if (err)
        delivery_plan_free(loaded);
    else
        *plan = loaded;
    return err;
}

void delivery_plan_free(struct delivery_plan *plan)
{
    for (enum sink_id id = 0; plan && id < SINK_KINDS; id++) {
        names_fini(&plan->urls[id]);
        client_free(plan->clients[id]);
    }
    free(plan);
}

struct courier *courier_new(void)
{
    return mem_alloc(1, sizeof(struct courier));
}

static void dismiss(const struct courier *courier, struct sink *sink)
{
    if (sink->in_flight)
        curl.multi_remove_handle(courier->multi, sink->request.handle);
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
        log_warning("a URL of alerts.%s is no longer in the settings; the %zu changes of alerts "
                    "that it had yet to take are dropped",
                    kind, count);
}

static struct sink *find_sink(const struct courier *courier, const struct sink_kind *kind,
                              const char *url)
{
    struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        if (sink->kind == kind && strcmp(sink->url, url) == 0)
            break;
    return sink;
}

void courier_replan(struct courier *courier, struct delivery_plan *plan)
{
    struct courier next = {plan, courier->multi, {0}};
    size_t count = 0;
    struct sink *sink;

    for (enum sink_id id = 0; id < SINK_KINDS; id++) {
        for (size_t i = 0; i < plan->urls[id].count; i++) {
            const char *url = plan->urls[id].items[i].text;

            sink = find_sink(courier, &all_sink_kinds[id], url);
            next.sinks[count++] = sink = sink ? sink : sink_new(&all_sink_kinds[id], url);
            sink->client = plan->clients[id];
            sink->queue_limit = plan->queue_limit;
            sink->retry_at_ms = sink->resend_at_ms = 0;
        }
    }
    FOR_EACH_SINK(sink, courier) {
        if (find_sink(&next, sink->kind, sink->url))
            continue;
        log_abandoned(sink->kind->name, sink_backlog(sink));
        dismiss(courier, sink);
    }
    if (count > 0 && !next.multi && !(next.multi = curl.multi_init()))
        abort(); /* out of memory */
    delivery_plan_free(courier->plan);
    *courier = next;
}

void courier_post(struct courier *courier, const struct alert *alert)
{
    json_t *event = *courier->sinks ? alert_event(alert, clock_wall_ms()) : NULL;
    struct sink *sink;

    FOR_EACH_SINK(sink, courier)
        sink_post(sink, event);
    json_decref(event);
}

static void append_if_firing(void *events, const struct alert *alert)
{
    if (alert->state == ALERT_FIRING)
        json_array_append_new(events, alert_event(alert, clock_wall_ms()));
}

bool courier_brief_newcomers(struct courier *courier, const struct alert_engine *engine)
{
    bool has_briefed = false;
    struct sink *sink;

    FOR_EACH_SINK(sink, courier) {
        if (sink->is_briefed || sink->kind->needs_resends)
            continue;

        json_t *events = json_array();
        alert_engine_visit(engine, (struct alert_visitor){append_if_firing, events});
        for (size_t i = 0; i < json_array_size(events); i++)
            sink_post(sink, json_array_get(events, i));
        has_briefed |= json_array_size(events) > 0;
        sink->is_briefed = true;
        json_decref(events);
    }
    return has_briefed;
}

static bool awaits_resend(const struct sink *sink)
{
    return sink->kind->needs_resends && sink_is_idle(sink);
}

static void begin_requests(struct courier *courier, const struct alert_engine *engine)
{
    uint64_t interval_ms = courier->plan->resend_interval_ms;
    uint64_t now_ms = clock_now_ms();
    struct sink *sink;

    FOR_EACH_SINK(sink, courier) {
        if (awaits_resend(sink) && now_ms >= sink->resend_at_ms) {
            alert_engine_visit(engine, (struct alert_visitor){append_if_firing, sink->resends});
            sink->resend_at_ms = now_ms + interval_ms;
        }
        if (sink_begin(sink, now_ms, MISSED_RESENDS * interval_ms))
            curl.multi_add_handle(courier->multi, sink->request.handle);
    }
}

bool courier_work(struct courier *courier, const struct alert_engine *engine)
{
    bool backlog_shrank = false;
    struct sink *sink;
    int count;

    if (!*courier->sinks)
        return false;
    curl.multi_perform(courier->multi, &count);
    for (const CURLMsg *message; (message = curl.multi_info_read(courier->multi, &count));) {
        CURL *handle = message->easy_handle;
        CURLcode code = message->data.result;

        curl.multi_remove_handle(courier->multi, handle);
        FOR_EACH_SINK(sink, courier)
            if (sink->request.handle == handle)
                backlog_shrank |= sink_end(sink, (int)code, clock_now_ms());
    }
    if (engine)
        begin_requests(courier, engine);
    return backlog_shrank;
}

void courier_wait(struct courier *courier, int fd, uint64_t timeout_ms)
{
    uint64_t now_ms = clock_now_ms();
    const struct sink *sink;

    FOR_EACH_SINK(sink, courier) {
        uint64_t due_ms = awaits_resend(sink) ? sink->resend_at_ms : sink->retry_at_ms;

        if (fd >= 0 && !sink->in_flight && (awaits_resend(sink) || !sink_is_idle(sink)))
            timeout_ms = MIN(timeout_ms, due_ms - MIN(due_ms, now_ms));
    }
    if (*courier->sinks)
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
        json_array_append_new(list, json_pack("{ss sI so}", "sink", sink->kind->name, "url_hash",
                                              (json_int_t)text_hash(sink->url), "events",
                                              sink_undelivered(sink)));
    return list;
}

void courier_restore(struct courier *courier, json_t *item)
{
    const char *kind = json_string_value(json_object_get(item, "sink"));
    json_t *events = json_object_get(item, "events");
    struct sink *sink;

    FOR_EACH_SINK(sink, courier) {
        if (strcmp(kind, sink->kind->name) != 0 ||
            json_integer_value(json_object_get(item, "url_hash")) != text_hash(sink->url))
            continue;
        sink->is_briefed = true;
        for (size_t i = 0; i < json_array_size(events); i++)
            sink_post(sink, json_array_get(events, i));
        return;
    }
    log_abandoned(kind, json_array_size(events));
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
