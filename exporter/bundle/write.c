#include "exporter/bundle/write.h"

#include "alerts/alert.h"
#include "collectors/base/mem.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/schema.h"
#include "exporter/api/concerns.h"
#include "exporter/bundle/records.h"
#include "exporter/config/load.h"
#include "exporter/http/gzip.h"

struct writing {
    struct text_source source;
    struct agent *agent;
    struct bundle_order order;
    const struct snapshot *snapshot;
    const struct topology *topology;
    struct counter_table host_ports;
    struct text_source *parts; /* NULL without the phy collector */

    size_t stage;
    size_t schema, row, node;
    struct journal_cursor cursor;
};

static void put_gaps(const struct writing *writing, struct buf *out)
{
    const struct table *collectors = snapshot_table(writing->snapshot, &collector_schema);

    if (!writing->topology)
        put_note(out, "The bundle has no topology, as %s.",
                 writing->order.fabric_was_tried || fabric_service_is_on(writing->agent->fabric)
                     ? "the fabric could not be seen from the host"
                     : "collector.fabric was off");
    else if (!topology_is_complete(writing->topology))
        put_note(out, "The topology is incomplete: what lies behind %zu ports is unknown.",
                 writing->topology->unasked);
    if (!writing->parts)
        put_note(out, "The bundle has no inventory, as collector.phy was off.");
    for (size_t row = 0; row < table_row_count(collectors); row++) {
        const char *name = table_label(collectors, row, 0);
        uint64_t value;

        if (table_get(collectors, row, COLLECTOR_RUNS, &value) && !value)
            put_note(out, "The %s collector had not finished its first run.", name);
        else if (table_get(collectors, row, COLLECTOR_SUCCESS, &value) && !value)
            put_note(out, "The %s collector failed, so some of its readings are missing.", name);
    }
}

/* Each stage appends a piece, and returns whether it has more. */
static bool write_head(struct writing *writing, struct buf *out)
{
    json_t *collectors = json_object();
    uint64_t enabled = agent_enabled(writing->agent);

    for (unsigned id = 0; id < SOURCE_COUNT; id++)
        json_object_set_new(collectors, agent_source_name(id), json_boolean(enabled & BIT(id)));
    put_record("ibwatch_bundle",
               json_pack("{si ss so so so so}", "version", BUNDLE_VERSION, "release",
                         IBWATCH_VERSION, "host", agent_host_name(), "time",
                         json_of_time(clock_wall_ms()), "since",
                         json_of_time(writing->order.since_ms), "collectors", collectors),
               out);
    put_gaps(writing, out);
    put_alerts(writing->order.alerts, out);
    put_host_rates(&writing->host_ports, out);
    return false;
}

static bool write_row(struct writing *writing, struct buf *out)
{
    const struct table_schema *schema = all_schemas[writing->schema];
    /* The snapshot can be of an earlier sweep than the topology, whose rows must be its own. */
    const struct table *table =
        writing->topology ? snapshot_table(writing->topology->tables, schema) : NULL;

    if (!table)
        table = snapshot_table(writing->snapshot, schema);
    if (writing->row < table_row_count(table)) {
        put_row(table, writing->row++, out);
        return true;
    }
    writing->row = 0;
    return all_schemas[++writing->schema];
}

static bool write_node(struct writing *writing, struct buf *out)
{
    if (!writing->topology || writing->node == writing->topology->node_count)
        return false;
    put_node(&writing->topology->nodes[writing->node++], out);
    return true;
}

static bool write_parts(struct writing *writing, struct buf *out)
{
    return writing->parts && writing->parts->write(writing->parts, out, out->length + 1);
}

/* A slow reader must not keep the daemon's journal, so each piece borrows the journal anew. */
static bool write_from_journal(struct writing *writing,
                               bool (*put)(struct database *, struct journal_cursor *,
                                           struct buf *),
                               struct buf *out)
{
    struct journal *journal = writing->order.journal;
    struct database *database = writing->order.database;
    struct error error;

    if (journal && journal_borrow(journal, &database, &error)) {
        put_note(out, "The journal is incomplete, as it cannot be read: %s.", error.text);
        writing->order.journal = NULL;
        return false;
    }

    bool has_more = database && put(database, &writing->cursor, out);
    if (journal)
        journal_give_back(journal, database);
    return has_more;
}

static bool write_events(struct writing *writing, struct buf *out)
{
    return write_from_journal(writing, put_events, out);
}

static bool write_cable_days(struct writing *writing, struct buf *out)
{
    return write_from_journal(writing, put_cable_days, out);
}

static bool write_end(struct writing *writing, struct buf *out)
{
    (void)writing;
    put_record("end", json_object(), out);
    return false;
}

static bool write_bundle(struct text_source *self, struct buf *out, size_t enough)
{
    static bool (*const stages[])(struct writing *, struct buf *) = {
        write_head, write_row, write_node, write_parts, write_events, write_cable_days, write_end};
    struct writing *writing = (struct writing *)self;

    while (writing->stage < COUNT_OF(stages) && out->length < enough)
        writing->stage += !stages[writing->stage](writing, out);
    return writing->stage < COUNT_OF(stages);
}

static void free_writing(struct text_source *self)
{
    struct writing *writing = (struct writing *)self;

    if (writing->parts)
        writing->parts->free(writing->parts);
    counter_table_fini(&writing->host_ports);
    topology_release(writing->topology);
    snapshot_release(writing->snapshot);
    json_decref(writing->order.alerts);
    free(writing);
}

struct text_source *bundle_source_new(struct agent *agent, struct bundle_order order)
{
    struct writing *writing = mem_alloc(1, sizeof(*writing));

    *writing = (struct writing){
        .source = {write_bundle, free_writing},
        .agent = agent,
        .order = order,
        .host_ports = host_rates_counters(agent->host_rates),
        .cursor = {.since_ms = order.since_ms, .day = clock_wall_ms() / DAY_MS},
    };
    writing->snapshot = agent_collect(agent, ALL_SOURCES, snapshot_new());
    if (!writing->snapshot) {
        free_writing(&writing->source);
        return NULL;
    }

    struct alert_input input = agent_alert_input(agent);
    concerns_add(order.alerts, &input);
    writing->topology = topology_acquire(input.topology);
    alert_input_release(input);
    if (reader_service_is_on(agent->readers[READERS_PHY]))
        writing->parts = inventory_records_new(reader_service_roster(agent->readers[READERS_PHY]));
    return gzip_stream(&writing->source);
}

/* To gzip, two members in a row are one file. */
void bundle_append(struct buf *file, const struct settings *settings, const struct names *notes)
{
    json_t *host = agent_host_name();
    struct buf shown = {0};
    struct buf text = {0};

    for (size_t i = 0; i < notes->count; i++)
        put_note(&text, "%s", notes->items[i].text);
    buf_printf(&shown,
               "# As ibwatch bundle read them on %s, without flags that only an agent got.\n",
               json_string_value(host));
    json_decref(host);
    settings_format_without_secrets(settings, &shown);
    for (char *rest = buf_str(&shown), *line; (line = strsep(&rest, "\n")) && rest;)
        put_record("setting", json_pack("{so}", "line", json_of_printable(line)), &text);
    buf_fini(&shown);
    write_end(NULL, &text);
    text_source_drain(gzip_stream(text_source_of(&text)), file);
}
