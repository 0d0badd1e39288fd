#include "exporter/http/routes.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/baseline/records.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "exporter/http/negotiate.h"
#include "exporter/topology/topology.h"

enum {
    WHOLE_BODY_LIMIT = 256 * 1024, /* a longer one is streamed */
    STREAM_PIECE = 32 * 1024,
};

static struct reply reply_with(unsigned status, struct MHD_Response *response, const char *type)
{
    if (response) {
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    }
    return (struct reply){status, response};
}

static struct MHD_Response *response_copying(const char *text)
{
    return MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
}

/* Takes over the buffer. */
static struct MHD_Response *response_taking(struct buf *body)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body->length, buf_str(body), MHD_RESPMEM_MUST_FREE);

    if (!response)
        buf_fini(body);
    return response;
}

struct reply reply_text(unsigned status, const char *text)
{
    return reply_with(status, response_copying(text), "text/plain; charset=utf-8");
}

struct stream {
    struct text_source *source;
    struct buf piece;
    size_t sent;
};

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
    struct stream *stream = context;

    (void)position;
    if (stream->sent == stream->piece.length) {
        stream->sent = stream->piece.length = 0;
        stream->source->write(stream->source, &stream->piece, STREAM_PIECE);
    }

    size_t length = MIN(room, stream->piece.length - stream->sent);
    if (length == 0)
        return MHD_CONTENT_READER_END_OF_STREAM;
    memcpy(out, stream->piece.data + stream->sent, length);
    stream->sent += length;
    return (ssize_t)length;
}

static void free_stream(void *context)
{
    struct stream *stream = context;

    stream->source->free(stream->source);
    buf_fini(&stream->piece);
    free(stream);
}

/* Takes over the source. `length` may be MHD_SIZE_UNKNOWN. */
static struct MHD_Response *response_from(struct text_source *source, uint64_t length)
{
    struct buf start = {0};

    if (!source->write(source, &start, WHOLE_BODY_LIMIT)) {
        source->free(source);
        return response_taking(&start);
    }

    struct stream *stream = mem_alloc(1, sizeof(*stream));
    *stream = (struct stream){.source = source, .piece = start};

    struct MHD_Response *response =
        MHD_create_response_from_callback(length, STREAM_PIECE, read_stream, stream, free_stream);
    if (!response)
        free_stream(stream);
    return response;
}

static struct MHD_Response *gzip_response(struct site *site, const struct snapshot *snapshot,
                                          enum exposition_format format)
{
    size_t length;
    struct text_source *body = gzip_exposition(site->gzip, snapshot, format, &length);
    struct MHD_Response *response = response_from(body, length);

    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    return response;
}

struct selection {
    uint64_t enabled;
    uint64_t wanted;
    const char *refused; /* a name that is not an enabled collector's */
};

static enum MHD_Result select_collector(void *context, enum MHD_ValueKind kind, const char *key,
                                        const char *value)
{
    struct selection *selection = context;

    (void)kind;
    if (strcmp(key, "collect[]") != 0)
        return MHD_YES;
    for (unsigned id = 0; value && id < SOURCE_COUNT; id++) {
        if ((selection->enabled & BIT(id)) && strcmp(value, agent_source_name(id)) == 0) {
            selection->wanted |= BIT(id);
            return MHD_YES;
        }
    }
    selection->refused = value ? value : "";
    return MHD_NO;
}

static struct reply refuse_selection(const struct selection *selection)
{
    struct buf text = {0};

    buf_put_str(&text, "collect[]: ");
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

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static struct reply answer_metrics(struct site *site, struct MHD_Connection *connection)
{
    static const char *const content_types[] = {
        [FORMAT_TEXT] = "text/plain; version=0.0.4; charset=utf-8",
        [FORMAT_OPENMETRICS] = "application/openmetrics-text; version=1.0.0; charset=utf-8",
    };
    enum exposition_format format = negotiate_format(header(connection, MHD_HTTP_HEADER_ACCEPT));
    struct selection selection = {.enabled = agent_enabled(site->agent)};

    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, select_collector, &selection);
    if (selection.refused)
        return refuse_selection(&selection);

    const struct snapshot *snapshot = agent_collect(
        site->agent, selection.wanted ? selection.wanted : ALL_SOURCES, describe_server(site));
    /* Half a scrape would make the rest look gone. */
    if (!snapshot)
        return reply_text(MHD_HTTP_SERVICE_UNAVAILABLE, "ibwatch is stopping\n");

    struct MHD_Response *response =
        negotiate_gzip(header(connection, MHD_HTTP_HEADER_ACCEPT_ENCODING))
            ? gzip_response(site, snapshot, format)
            : response_from(exposition_new(snapshot, format), MHD_SIZE_UNKNOWN);
    snapshot_release(snapshot);
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, "Accept, Accept-Encoding");
    return reply_with(MHD_HTTP_OK, response, content_types[format]);
}

static struct reply answer_topology(struct site *site, struct MHD_Connection *connection)
{
    (void)connection;
    if (!fabric_service_is_on(site->agent->fabric))
        return reply_text(MHD_HTTP_NOT_FOUND,
                          "the fabric collector is off; see collector.fabric\n");

    const struct snapshot *snapshot =
        agent_collect(site->agent, BIT(SOURCE_FABRIC), snapshot_new());
    struct reply reply =
        snapshot && snapshot_table(snapshot, &sweep_schema)
            ? reply_with(MHD_HTTP_OK,
                         response_from(topology_new(snapshot, TOPOLOGY_JSON), MHD_SIZE_UNKNOWN),
                         "application/json")
            : reply_text(MHD_HTTP_SERVICE_UNAVAILABLE, "there is no current sweep of the fabric\n");
    snapshot_release(snapshot);
    return reply;
}

static struct reply answer_alerts(struct site *site, struct MHD_Connection *connection)
{
    struct buf body = {0};

    (void)connection;
    if (!runner_refresh(site->agent->runner, ALL_SOURCES))
        return reply_text(MHD_HTTP_SERVICE_UNAVAILABLE, "ibwatch is stopping\n");

    /* Asked first: the list is then at least as new. */
    json_t *report = json_object();
    agent_note_blindness(site->agent, report);

    json_t *list = alert_service_json(site->agent->alerts);
    json_object_update(list, report);
    json_decref(report);
    json_put(&body, list);
    buf_put_char(&body, '\n');
    return reply_with(MHD_HTTP_OK, response_taking(&body), "application/json");
}

static struct reply answer_healthy(struct site *site, struct MHD_Connection *connection)
{
    (void)site, (void)connection;
    return reply_text(MHD_HTTP_OK, "ibwatch is healthy\n");
}

static struct reply answer_ready(struct site *site, struct MHD_Connection *connection)
{
    (void)connection;
    if (agent_is_ready(site->agent))
        return reply_text(MHD_HTTP_OK, "ibwatch is ready\n");
    return reply_text(MHD_HTTP_SERVICE_UNAVAILABLE, "a collector has not finished its first run\n");
}

static struct reply answer_index(struct site *site, struct MHD_Connection *connection)
{
    static const char page[] = "<!doctype html>\n<html lang=\"en\">\n<title>ibwatch</title>\n"
                               "<h1>ibwatch " IBWATCH_VERSION "</h1>\n"
                               "<p><a href=\"metrics\">Metrics</a>\n";

    (void)site, (void)connection;
    return reply_with(MHD_HTTP_OK, response_copying(page), "text/html; charset=utf-8");
}

const struct route *route_find(const char *path)
{
    static const struct route routes[] = {
        {"/", answer_index, false},
        {"/metrics", answer_metrics, false},
        {"/api/v1/alerts", answer_alerts, false},
        {"/api/v1/topology", answer_topology, false},
        {"/-/healthy", answer_healthy, true},
        {"/-/ready", answer_ready, true},
    };

    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(path, routes[i].path) == 0)
            return &routes[i];
    return NULL;
}
