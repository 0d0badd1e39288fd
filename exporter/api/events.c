#include "exporter/api/events.h"

#include "alerts/alert.h"
#include "collectors/base/json.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "exporter/api/inventory.h"

#include <inttypes.h>

enum { FULL_PAGE_BYTES = 4 << 20 }; /* one event of a power cut can list every cable */

static const char *const orders[] = {"oldest", "newest", NULL};

static int take_kinds(struct event_query *query, const char *value, struct error *error)
{
    struct names kinds = {0};
    struct buf known = {0};
    unsigned kind;
    bool is_good = true;

    names_split(&kinds, value, ",");
    for (size_t i = 0; is_good && i < kinds.count; i++)
        if ((is_good = parse_choice(kinds.items[i].text, event_kind_names, &kind)))
            query->kinds |= BIT(kind);
    is_good &= kinds.count > 0;
    for (kind = 0; kind < EVENT_KINDS; kind++)
        buf_printf(&known, "%s%s", kind ? ", " : "", event_kind_names[kind]);
    if (!is_good)
        error_format(error, "kind: expected some of %s", buf_str(&known));
    names_fini(&kinds);
    buf_fini(&known);
    return is_good ? 0 : -EINVAL;
}

static int take_time(struct event_query *query, const char *name, const char *value,
                     uint64_t now_ms, struct error *error)
{
    uint64_t *time_ms = strcmp(name, "since") == 0 ? &query->since_ms : &query->until_ms;

    if (!parse_moment(value, now_ms, time_ms))
        return error_set(error, "%s: expected " MOMENT_FORMS, name);
    *time_ms = MAX(*time_ms, 1);
    if (query->until_ms && query->until_ms < query->since_ms)
        return error_set(error, "until: %s is before the start, %s",
                         text_of_moment(query->until_ms).text,
                         text_of_moment(query->since_ms).text);
    return 0;
}

int event_request_take(struct event_request *request, const char *name, const char *value,
                       uint64_t now_ms, struct error *error)
{
    struct event_query *query = &request->query;
    unsigned order;

    if (strcmp(name, "since") == 0 || strcmp(name, "until") == 0)
        return take_time(query, name, value, now_ms, error);
    if (strcmp(name, "kind") == 0)
        return take_kinds(query, value, error);
    if (strcmp(name, "target") == 0) {
        if (query->targets.count == MOST_TARGETS)
            return error_set(error, "more than the limit of %d targets", MOST_TARGETS);
        names_add(&query->targets, value, 0);
    } else if (strcmp(name, "after") == 0) {
        if (!parse_u64(value, &query->after) || query->after > INT64_MAX)
            return error_set(error, "after: expected the ID of an event");
    } else if (strcmp(name, "limit") == 0) {
        if (!parse_u64(value, &request->limit) || !request->limit || request->limit > MOST_EVENTS)
            return error_set(error, "limit: expected a number from 1 to %d", MOST_EVENTS);
    } else if (strcmp(name, "order") == 0) {
        if (!parse_choice(value, orders, &order))
            return error_set(error, "order: expected oldest or newest");
        query->is_newest_first = order;
    } else {
        return error_set(error, "expected since, until, target, kind, after, limit or order");
    }
    return 0;
}

void event_request_fini(struct event_request *request)
{
    names_fini(&request->query.targets);
}

static void put_time(const char *name, uint64_t wall_ms, struct buf *out)
{
    json_t *time = json_of_time(wall_ms);

    if (wall_ms)
        buf_printf(out, "&%s=%s", name, json_string_value(time));
    json_decref(time);
}

void event_request_put_times(const struct event_request *request, struct buf *out)
{
    put_time("since", request->query.since_ms, out);
    put_time("until", request->query.until_ms, out);
}

void event_request_put(const struct event_request *request, struct buf *out)
{
    const struct event_query *query = &request->query;

    buf_printf(out, "order=%s&after=%" PRIu64, orders[query->is_newest_first], query->after);
    if (request->limit)
        buf_printf(out, "&limit=%" PRIu64, request->limit);
    event_request_put_times(request, out);
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
        if (query->kinds & BIT(kind))
            buf_printf(out, "&kind=%s", event_kind_names[kind]);
    for (size_t i = 0; i < query->targets.count; i++) {
        buf_put_str(out, "&target=");
        text_put_percent_encoded(out, query->targets.items[i].text);
    }
}

struct page {
    struct buf *out;
    uint64_t room;
    uint64_t last_id;
    bool has_more;
};

static bool put_event(void *context, const struct event *event)
{
    struct page *page = context;

    page->has_more = !page->room || page->out->length > FULL_PAGE_BYTES;
    if (page->has_more)
        return false;
    buf_put_str(page->out, page->last_id ? ",\n" : "\n");
    json_put_rounded(page->out, event_json(event), EVENT_DIGITS);
    page->last_id = event->id;
    page->room--;
    return true;
}

int events_put_page(struct database *database, const struct event_request *request, struct buf *out,
                    struct error *error)
{
    struct page page = {out, .room = request->limit ? request->limit : USUAL_EVENTS};
    struct names unmatched = {0};

    buf_printf(out, "{\"latest\": %" PRIu64 ", \"events\": [",
               sql_run(database, "SELECT max(id) FROM events", ""));

    int err = query_events(database, &request->query, (struct event_visitor){put_event, &page},
                           &unmatched, error);
    buf_printf(out, "],\n\"next\": %s, \"unmatched\": [",
               page.has_more ? text_of_number(page.last_id).text : "null");
    for (size_t i = 0; i < unmatched.count; i++) {
        buf_put_str(out, i ? ", " : "");
        json_put(out, json_of_printable(unmatched.items[i].text));
    }
    buf_put_str(out, "]}\n");
    names_fini(&unmatched);
    return err;
}
