#include "exporter/http/routes.h"

#include "collectors/base/text.h"
#include "collectors/schema/agent.h"
#include "exporter/http/negotiate.h"

struct reply reply_stopping(void)
{
    return reply_text(MHD_HTTP_SERVICE_UNAVAILABLE, "ibwatch is stopping\n");
}

struct reply refuse_at_gate(const char *text)
{
    return reply_with_header(reply_text(MHD_HTTP_TOO_MANY_REQUESTS, text),
                             MHD_HTTP_HEADER_RETRY_AFTER, "1");
}

struct selection {
    uint64_t enabled;
    uint64_t wanted;
    uint64_t excluded;
    const char *refused; /* a name that is not an enabled collector's */
};

static enum MHD_Result select_collector(void *context, enum MHD_ValueKind kind, const char *key,
                                        const char *value)
{
    struct selection *selection = context;
    bool excludes = strcmp(key, "exclude[]") == 0;

    (void)kind;
    if (!excludes && strcmp(key, "collect[]") != 0)
        return MHD_YES;
    for (unsigned id = 0; value && id < SOURCE_COUNT; id++) {
        if ((excludes || (selection->enabled & BIT(id))) &&
            strcmp(value, agent_source_name(id)) == 0) {
            *(excludes ? &selection->excluded : &selection->wanted) |= BIT(id);
            return MHD_YES;
        }
    }
    selection->refused = value ? value : "";
    return MHD_NO;
}

static struct reply refuse_selection(const struct selection *selection)
{
    struct buf text = {0};

    text_put_quoted(&text, selection->refused);
    buf_put_str(&text, " is not one of the enabled collectors:");
    for (unsigned id = 0; id < SOURCE_COUNT; id++)
        if (selection->enabled & BIT(id))
            buf_printf(&text, " %s", agent_source_name(id));
    buf_put_char(&text, '\n');

    struct reply reply = reply_text(MHD_HTTP_BAD_REQUEST, buf_str(&text));
    buf_fini(&text);
    return reply;
}

static struct snapshot *describe_server(struct site *site)
{
    struct snapshot *own = snapshot_new();
    struct row row = snapshot_add_row(own, &http_schema, NULL);

    guard_describe(site->guard, row);
    row_set(row, HTTP_DENIED, site->denied_requests);
    process_describe(&site->process, own);
    return own;
}

static struct reply answer_metrics(struct site *site, struct MHD_Connection *connection)
{
    static const char *const content_types[] = {
        [FORMAT_TEXT] = "text/plain; version=0.0.4; charset=utf-8",
        [FORMAT_OPENMETRICS] = "application/openmetrics-text; version=1.0.0; charset=utf-8",
    };
    enum exposition_format format =
        negotiate_format(request_header(connection, MHD_HTTP_HEADER_ACCEPT));
    struct selection selection = {.enabled = site_enabled(site)};

    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, select_collector, &selection);
    if (selection.refused)
        return refuse_selection(&selection);
    if (site->bundle && (selection.wanted || selection.excluded))
        return reply_text(MHD_HTTP_BAD_REQUEST, "a bundle cannot be scraped by collector\n");

    const struct snapshot *snapshot = site_collect(
        site, (selection.wanted ? selection.wanted : ALL_SOURCES) & ~selection.excluded,
        describe_server(site));
    /* Half a scrape would make the rest look gone. */
    if (!snapshot)
        return reply_stopping();

    bool compresses = negotiate_gzip(request_header(connection, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    size_t length = 0;
    struct text_source *body = compresses ? gzip_exposition(site->gzip, snapshot, format, &length)
                                          : exposition_new(snapshot, format);
    snapshot_release(snapshot);

    struct reply reply =
        reply_stream(body, compresses ? length : MHD_SIZE_UNKNOWN, content_types[format]);
    reply = reply_with_header(reply, MHD_HTTP_HEADER_VARY, "Accept, Accept-Encoding");
    return compresses ? reply_with_header(reply, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip") : reply;
}

static struct reply answer_healthy(struct site *site, struct MHD_Connection *connection)
{
    (void)site, (void)connection;
    return reply_text(MHD_HTTP_OK, "ibwatch is healthy\n");
}

static struct reply answer_ready(struct site *site, struct MHD_Connection *connection)
{
    (void)connection;
    if (site->bundle || agent_is_ready(site->agent))
        return reply_text(MHD_HTTP_OK, "ibwatch is ready\n");
    return reply_text(MHD_HTTP_SERVICE_UNAVAILABLE, "a collector has not finished its first run\n");
}

const struct http_route *http_route_find(const char *path)
{
    static const struct http_route routes[] = {
        {"/metrics", answer_metrics, .serves_bundle = true},
        {"/api/v1/alerts", answer_alerts, .serves_bundle = true},
        {"/api/v1/health", answer_health, .serves_bundle = true},
        {"/api/v1/inventory", answer_inventory, .serves_bundle = true},
        {"/api/v1/search", answer_search, .serves_bundle = true},
        {"/api/v1/links", answer_links, .serves_bundle = true},
        {"/api/v1/silences", answer_silences, .serves_bundle = false},
        {"/api/v1/status", answer_status, .serves_bundle = true},
        {"/api/v1/topology", answer_topology, .serves_bundle = true},
        {"/api/v1/trace", answer_trace, .serves_bundle = false},
        {"/api/v1/events", answer_events, .serves_bundle = true},
        {"/api/v1/explain", answer_explain, .serves_bundle = false},
        {"/api/v1/jobs", answer_job_list, .serves_bundle = false},
        {"/api/v1/bundle", answer_bundle, .serves_bundle = false},
        {"/-/healthy", answer_healthy, .open_to_all = true, .serves_bundle = true},
        {"/-/ready", answer_ready, .open_to_all = true, .serves_bundle = true},
    };

    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(path, routes[i].path) == 0)
            return &routes[i];
    return NULL;
}
