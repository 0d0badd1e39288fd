/* The routes below /api/v1. */
#include "alerts/alert.h"
#include "collectors/base/json.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"
#include "exporter/api/inventory.h"
#include "exporter/api/rows.h"
#include "exporter/api/search.h"
#include "exporter/bundle/bundle.h"
#include "exporter/bundle/write.h"
#include "exporter/http/negotiate.h"
#include "exporter/http/routes.h"
#include "exporter/topology/text.h"

#include <assert.h>

enum { USUAL_LINKS = 100 };

struct reply refuse_without_fabric(void)
{
    return reply_text(MHD_HTTP_NOT_FOUND, "the fabric collector is off; see collector.fabric\n");
}

static struct reply reply_with_long_text(struct text_source *source, const char *type,
                                         struct MHD_Connection *connection)
{
    bool compresses = negotiate_gzip(request_header(connection, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    struct reply reply =
        reply_stream(compresses ? gzip_stream(source) : source, MHD_SIZE_UNKNOWN, type);

    reply = reply_with_header(reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    return compresses ? reply_with_header(reply, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip") : reply;
}

struct reply reply_with_long_json(struct text_source *source, struct MHD_Connection *connection)
{
    return reply_with_long_text(source, "application/json", connection);
}

static struct reply reply_with_topology(const struct topology *topology,
                                        enum topology_format format,
                                        struct MHD_Connection *connection)
{
    struct names warnings = {0};
    struct error error;
    int err = topology_format_review(format, topology, &warnings, &error);

    names_fini(&warnings);
    if (err)
        return reply_with_line(MHD_HTTP_CONFLICT, error.text);
    return reply_with_long_text(
        topology_text_new(topology, format),
        format == TOPOLOGY_JSON ? "application/json" : "text/plain; charset=utf-8", connection);
}

struct reply answer_topology(struct site *site, struct MHD_Connection *connection)
{
    const char *name = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "format");
    enum topology_format format = TOPOLOGY_JSON;

    if (name && !topology_format_parse(name, &format))
        return reply_text(MHD_HTTP_BAD_REQUEST, "format: expected " TOPOLOGY_FORMATS "\n");
    if (!(site_enabled(site) & BIT(SOURCE_FABRIC)))
        return refuse_without_fabric();

    const struct topology *topology = site_topology(site);
    if (!topology)
        return reply_text(MHD_HTTP_SERVICE_UNAVAILABLE,
                          "there is no current sweep of the fabric\n");

    struct reply reply = reply_with_topology(topology, format, connection);
    topology_release(topology);
    return reply;
}

struct inventory_parsing {
    struct inventory_query query;
    const char *refusal;
};

static enum MHD_Result take_inventory_parameter(void *context, enum MHD_ValueKind kind,
                                                const char *name, const char *value)
{
    static const char *const answers[] = {"true", "false", NULL};
    struct inventory_parsing *parsing = context;
    unsigned answer;

    (void)kind;
    static_assert(MOST_TARGETS == 1024, "the refusal names the limit");
    if (strcmp(name, "readings") == 0 && value && parse_choice(value, answers, &answer))
        parsing->query.omits_readings = answer;
    else if (strcmp(name, "target") != 0 || !value)
        parsing->refusal = "expected target=TARGET, or readings=true or false\n";
    else if (!inventory_query_add(&parsing->query, value))
        parsing->refusal = "more than the limit of 1024 targets\n";
    return parsing->refusal ? MHD_NO : MHD_YES;
}

struct reply answer_inventory(struct site *site, struct MHD_Connection *connection)
{
    struct inventory_parsing parsing = {0};

    if (!(site_enabled(site) & BIT(SOURCE_READERS + READERS_PHY)))
        return reply_text(MHD_HTTP_NOT_FOUND, "the phy collector is off; see collector.phy\n");
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_inventory_parameter,
                              &parsing);
    if (parsing.refusal) {
        inventory_query_fini(&parsing.query);
        return reply_text(MHD_HTTP_BAD_REQUEST, parsing.refusal);
    }
    return reply_with_long_json(site_inventory(site, parsing.query), connection);
}

struct reply answer_alerts(struct site *site, struct MHD_Connection *connection)
{
    (void)connection;
    return site_refresh(site) ? reply_json(site_alerts(site)) : reply_stopping();
}

struct reply answer_silences(struct site *site, struct MHD_Connection *connection)
{
    (void)connection;
    return reply_json(alert_service_silences(site->agent->alerts));
}

struct reply answer_health(struct site *site, struct MHD_Connection *connection)
{
    (void)connection;
    return site_refresh(site) ? reply_json(site_health(site)) : reply_stopping();
}

struct reply answer_bundle(struct site *site, struct MHD_Connection *connection)
{
    const char *since = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "since");
    struct bundle_order order = {.journal = alert_service_journal(site->agent->alerts)};

    if (!parse_moment(since ? since : BUNDLE_SINCE, clock_wall_ms(), &order.since_ms))
        return reply_text(MHD_HTTP_BAD_REQUEST, "since: expected " MOMENT_FORMS "\n");
    if (!site_refresh(site))
        return reply_stopping();
    order.alerts = site_health(site);

    struct text_source *source = bundle_source_new(site->agent, order);
    return source ? reply_stream(source, MHD_SIZE_UNKNOWN, "application/gzip") : reply_stopping();
}

struct reply answer_search(struct site *site, struct MHD_Connection *connection)
{
    const char *text = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "text");

    static_assert(LONGEST_SEARCH == 255, "the refusal names the limit");
    if (text && strlen(text) > LONGEST_SEARCH)
        return reply_text(MHD_HTTP_BAD_REQUEST, "text: longer than the limit of 255 bytes\n");
    if (!(site_enabled(site) & BIT(SOURCE_FABRIC)))
        return refuse_without_fabric();

    const struct topology *topology = site_topology(site);
    json_t *findings = search_fabric(topology, text ? text : "");
    topology_release(topology);
    return reply_json(findings);
}

struct parsing {
    struct link_query query;
    struct error error;
    int err;
};

static enum MHD_Result take_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    struct parsing *parsing = context;

    (void)kind;
    parsing->err = link_query_set(&parsing->query, name, value ? value : "", &parsing->error);
    return parsing->err ? MHD_NO : MHD_YES;
}

struct reply answer_links(struct site *site, struct MHD_Connection *connection)
{
    struct parsing parsing = {.query.limit = USUAL_LINKS};

    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, &parsing);
    if (parsing.err)
        return reply_with_line(MHD_HTTP_BAD_REQUEST, parsing.error.text);
    if (parsing.query.scope == LINKS_OF_FABRIC && !(site_enabled(site) & BIT(SOURCE_FABRIC)))
        return refuse_without_fabric();
    if (parsing.query.scope != LINKS_OF_FABRIC && !site_refresh(site))
        return reply_stopping();
    return reply_json(site_links(site, &parsing.query));
}

static json_t *collectors_that_are_off(uint64_t enabled)
{
    json_t *names = json_array();

    for (unsigned id = 0; id < SOURCE_COUNT; id++)
        if (!(enabled & BIT(id)))
            json_array_append_new(names, json_string(agent_source_name(id)));
    return names;
}

static json_t *json_of_bundle(const struct bundle *bundle)
{
    json_t *notes = json_array();

    for (size_t i = 0; i < bundle->notes.count; i++)
        json_array_append_new(notes, json_string(bundle->notes.items[i].text));
    return json_pack("{ss so so}", "host", bundle->host, "time", json_of_time(bundle->time_ms),
                     "notes", notes);
}

struct reply answer_status(struct site *site, struct MHD_Connection *connection)
{
    static const struct {
        const char *name;
        const struct table_schema *schema;
    } tables[] = {
        {"collectors", &collector_schema},
        {"devices", &device_schema},
        {"missing_devices", &missing_device_schema},
        {"pcie", &pcie_schema},
        {"temperatures", &temperature_schema},
        {"ports", &port_schema},
        {"ipoib", &ipoib_schema},
        {"sms", &sm_schema},
        {"bonds", &bond_schema},
        {"bond_members", &bond_member_schema},
        {"subnets", &subnet_schema},
        {"fabric_sms", &manager_schema},
        {"sweeps", &sweep_schema},
    };
    const struct snapshot *snapshot = site_collect(site, ALL_SOURCES, snapshot_new());
    const struct bundle *bundle = site->bundle;

    (void)connection;
    if (!snapshot)
        return reply_stopping();

    json_t *status = json_pack("{ss so so}", "version", bundle ? bundle->release : IBWATCH_VERSION,
                               "host", bundle ? json_string(bundle->host) : agent_host_name(),
                               "collectors_off", collectors_that_are_off(site_enabled(site)));
    if (bundle)
        json_object_set_new(status, "bundle", json_of_bundle(bundle));
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        json_object_set_new(status, tables[i].name,
                            json_of_table(snapshot_table(snapshot, tables[i].schema)));
    snapshot_release(snapshot);
    return reply_json(status);
}
