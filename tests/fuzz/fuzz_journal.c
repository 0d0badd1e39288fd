/* Rows of journal.db, and questions about them. Each line is the number of a table below and the
 * row's columns, with tabs between them. A line that starts with ? is the query of a request for
 * events, jobs and an explanation. An agent then goes on from the rows' checkpoints. */
#include "alerts/journal/chronicle.h"
#include "collectors/base/json.h"
#include "exporter/explain/explain.h"
#include "exporter/report/report.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"
#include "tests/fuzz/rig/world.h"
#include "tests/unit/scratch.h"

enum { MOST_COLUMNS = 10, MOST_QUERIES = 4 };

#define INSERT(table, columns) "INSERT OR IGNORE INTO " table " VALUES (" columns ")"

static struct database *database;

static void insert_row(char *line)
{
    static const struct {
        const char *sql, *types;
    } tables[] = {
        {INSERT("events", "CAST(? AS INTEGER), ?, ?, ?, ?, ?, ?, ?"), "ssssssss"},
        {INSERT("nodes", "CAST(? AS INTEGER), ?, ?"), "sss"},
        {INSERT("mentions", "?, ?, ?, ?"), "ssss"},
        {INSERT("cable_days", "?, ?, ?, ?"), "ssss"},
        {INSERT("checkpoints", "?, ?"), "ss"},
        {INSERT("jobs", "?, ?, ?, ?, ?, ?, ?, ?, ?, ?"), "ssssssssss"},
        {"UPDATE run SET is_running = ?, alive = ?, aged = ?", "sss"},
    };
    size_t table = (unsigned char)(*take_piece(&line, "\t") - '0') % COUNT_OF(tables);
    const char *cells[MOST_COLUMNS];

    for (size_t i = 0; i < MOST_COLUMNS; i++) {
        cells[i] = take_piece(&line, "\t");
        cells[i] = *cells[i] ? cells[i] : NULL;
    }
    sql_run(database, tables[table].sql, tables[table].types, cells[0], cells[1], cells[2],
            cells[3], cells[4], cells[5], cells[6], cells[7], cells[8], cells[9]);
}

/* Returns false if the rows leave no room for more, as the highest ID does. */
static bool go_on(void)
{
    sqlite3_stmt *rows = sql_query(database, "SELECT key, value FROM checkpoints", "");
    struct journal_past past = {.alive_ms = sql_run(database, "SELECT alive FROM run", "")};
    struct chronicle *chronicle = chronicle_new();
    struct journal_batch batch;
    struct error error;

    while (sql_next(database, rows))
        batch_put_pair(&past.checkpoints, sql_text(rows, 0), sql_text(rows, 1));
    chronicle_take_past(chronicle, &past);
    alert_engine_set_witness(world.alerts.engine,
                             (struct engine_witness){chronicle_look, chronicle});
    world_sweep(true);
    scripted_unlink(world.nodes[2], 3);
    world.nodes[2]->ports[2].counters[PORT_SYMBOL_ERRORS] = 100;
    world_sweep(false);
    chronicle_deliver(chronicle, UINT64_MAX, &batch);
    store_batch(database, &batch);
    batch_fini(&batch);
    alert_engine_set_witness(world.alerts.engine, (struct engine_witness){0});
    chronicle_free(chronicle);
    buf_fini(&past.checkpoints);
    return database_result(database, &error) == 0;
}

static void ask(char *query)
{
    const uint64_t now_ms = world.now * SECOND_MS;
    const struct explain_sources sources = {
        {30 * DAY_MS, 15 * SECOND_MS, 5 * MINUTE_MS, MINUTE_MS, true},
        database,
        world.topology,
        .now_ms = now_ms};
    struct explain_request explanation = {0};
    struct event_request events = {0};
    struct jobs_request jobs = {0};
    struct buf page = {0};
    struct error error;
    int errs[3] = {0};
    json_t *json;

    while (query && *query) {
        char *value = take_piece(&query, "&");
        const char *name = take_piece(&value, "=");

        if (!value || !*value)
            continue;
        errs[0] |= event_request_take(&events, name, value, now_ms, &error);
        errs[1] |= jobs_request_take(&jobs, name, value, now_ms, &error);
        errs[2] |= explain_request_take(&explanation, name, value, now_ms, &error);
    }
    if (!errs[0] && events_put_page(database, &events, &page, &error) == 0)
        require_json(json_loadb(page.data, page.length, 0, NULL));
    if (!errs[1] && jobs_list(database, &jobs, true, &json, &error) == 0)
        require_json(json);
    if (!errs[2] && explain_request_check(&explanation, now_ms, &error) == 0 &&
        explain(&explanation, &sources, &json, &error) == 0)
        require_json(json);
    event_request_fini(&events);
    event_request_fini(&explanation.events);
    buf_fini(&page);
}

static void report(void)
{
    const struct report_request request = {world.settings.baseline.folder.path,
                                           world.now * SECOND_MS, .retention_ms = 30 * DAY_MS};
    struct buf text = {0};
    struct error error;
    json_t *model;

    if (report_gather(database, &request, &model, &error))
        return;
    report_put_html(model, &text);
    report_put_markdown(model, &text);
    require_clean_text(text.data, text.length);
    require_json(model);
    buf_fini(&text);
}

void fuzz(char *input, size_t length)
{
    char *queries[MOST_QUERIES];
    size_t count = 0;
    struct error error;

    (void)length;
    world_begin();
    REQUIRE_EXPLAINED(database_open("", DATABASE_WRITTEN, &database, &error) == 0, error.text);
    while (input) {
        char *line = take_piece(&input, "\n");

        if (*line != '?')
            insert_row(line);
        else if (count < MOST_QUERIES)
            queries[count++] = line + 1;
    }
    if (go_on()) {
        for (size_t i = 0; i < count; i++)
            ask(queries[i]);
        report();
    }
    database_close(database);
    world_end();
}
