#include "alerts/journal/store.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

enum {
    PRUNED_AT_ONCE = 200,
    LEAST_EVENTS_KEPT = 100, /* even if the checkpoints alone exceed the size */
    PLACE_BYTES = 200,       /* with its texts */
    JOB_BYTES = 200,         /* likewise */
};

void batch_add_event(struct journal_batch *batch, struct event event)
{
    batch->events =
        mem_grow(batch->events, &batch->event_capacity, batch->event_count + 1, sizeof(event));
    batch->events[batch->event_count++] = event;
}

void batch_put_pair(struct buf *pairs, const char *first, const char *second)
{
    buf_put(pairs, first, strlen(first) + 1);
    buf_put(pairs, second, strlen(second) + 1);
}

size_t batch_size(const struct journal_batch *batch)
{
    size_t size = batch->checkpoints.length + batch->nodes.length + batch->cable_days.length +
                  batch->event_capacity * sizeof(struct event);

    for (size_t i = 0; i < batch->event_count; i++)
        size += strlen(batch->events[i].summary) + batch->events[i].place_count * PLACE_BYTES;
    return size + (batch->jobs ? (batch->jobs->count + 1) * JOB_BYTES : 0);
}

void batch_fini(struct journal_batch *batch)
{
    for (size_t i = 0; i < batch->event_count; i++)
        event_fini(&batch->events[i]);
    free(batch->events);
    buf_fini(&batch->checkpoints);
    buf_fini(&batch->nodes);
    buf_fini(&batch->cable_days);
    jobs_release(batch->jobs);
    *batch = (struct journal_batch){0};
}

static uint64_t node_id(struct database *database, const char *guid, const char *name)
{
    uint64_t id =
        sql_run(database, "SELECT id FROM nodes WHERE guid = ? AND name = ?", "ss", guid, name);

    if (id)
        return id;
    sql_run(database, "INSERT INTO nodes (guid, name) VALUES (?, ?)", "ss", guid, name);
    return sql_run(database, "SELECT last_insert_rowid()", "");
}

bool store_next_place(const char **cursor, uint64_t numbers[PLACE_NUMBERS])
{
    for (size_t i = 0; i < PLACE_NUMBERS; i++) {
        *cursor += strspn(*cursor, "[], ");
        if (!parse_digits(cursor, 10, &numbers[i]))
            return false;
    }
    return true;
}

/* Runs `sql` with the node, the time, the event and the port of each end. */
static void for_each_mention(struct database *database, const char *sql, const char *places,
                             uint64_t time_ms, uint64_t event)
{
    uint64_t numbers[PLACE_NUMBERS];

    while (store_next_place(&places, numbers))
        for (size_t i = 0; i < 4 && numbers[i]; i += 2)
            sql_run(database, sql, "iiii", numbers[i], time_ms, event, numbers[i + 1]);
}

static void put_places(struct database *database, const struct event *event, struct buf *out)
{
    buf_put_char(out, '[');
    for (size_t i = 0; i < event->place_count; i++) {
        const struct event_place *place = &event->places[i];

        buf_put_str(out, i ? ",[" : "[");
        for (const struct event_end *end = place->ends; end < place->ends + 2; end++) {
            buf_put_u64(out, end->name ? node_id(database, end->guid, end->name) : 0);
            buf_printf(out, ",%u,", end->port);
        }
        buf_put_u64(out, place->count);
        buf_put_char(out, ']');
    }
    buf_put_char(out, ']');
}

static void add_mentions(struct database *database, const char *places, uint64_t time_ms,
                         uint64_t event)
{
    for_each_mention(database, "INSERT OR IGNORE INTO mentions VALUES (?, ?, ?, ?)", places,
                     time_ms, event);
}

/* An episode gains places as it spreads, and never loses any. */
static void update_places(struct database *database, const struct event *event, uint64_t id)
{
    struct buf places = {0};

    put_places(database, event, &places);
    sql_run(database, "UPDATE events SET places = ?1 WHERE id = ?2 AND places != ?1", "si",
            buf_str(&places), id);
    if (sql_run(database, "SELECT changes()", ""))
        add_mentions(database, buf_str(&places), event->time_ms, id);
    buf_fini(&places);
}

void store_event(struct database *database, const struct event *event)
{
    const char *episode = event->is_ongoing ? event->episode : NULL;
    uint64_t id = event->episode ? sql_run(database, "SELECT id FROM events WHERE episode = ?", "s",
                                           event->episode)
                                 : 0;
    struct buf places = {0};

    if (id) {
        sql_run(
            database,
            "UPDATE events SET end_time = ?, summary = ?, details = ?, episode = ? WHERE id = ?",
            "isssi", event->end_ms, event->summary, event->details, episode, id);
        if (event->place_count > 1)
            update_places(database, event, id);
        return;
    }
    put_places(database, event, &places);
    sql_run(database, "INSERT INTO events VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)", "iiisssss",
            event->id, event->time_ms, event->end_ms, event_kind_names[event->kind], event->summary,
            buf_str(&places), event->details, episode);
    add_mentions(database, buf_str(&places), event->time_ms,
                 sql_run(database, "SELECT last_insert_rowid()", ""));
    buf_fini(&places);
}

void store_cable_day(struct database *database, const struct cable_day *day)
{
    sql_run(database,
            "INSERT INTO cable_days VALUES (?1, ?2, ?3, ?4) ON CONFLICT (day, serial) DO UPDATE SET"
            " receive_watts = coalesce(min(receive_watts, ?3), receive_watts, ?3),"
            " raw_ratio = coalesce(max(raw_ratio, ?4), raw_ratio, ?4)",
            "isff", day->day, day->serial, day->receive_watts, day->raw_ratio);
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

void store_batch(struct database *database, const struct journal_batch *batch)
{
    const struct buf *nodes = &batch->nodes;
    const struct buf *checkpoints = &batch->checkpoints;

    for (const char *guid = nodes->data; guid && guid < nodes->data + nodes->length;
         guid = after(after(guid)))
        node_id(database, guid, after(guid));
    for (size_t i = 0; i < batch->event_count; i++)
        store_event(database, &batch->events[i]);
    for (const char *key = checkpoints->data; key && key < checkpoints->data + checkpoints->length;
         key = after(after(key))) {
        if (*after(key))
            sql_run(database, "INSERT OR REPLACE INTO checkpoints VALUES (?, ?)", "ss", key,
                    after(key));
        else
            sql_run(database, "DELETE FROM checkpoints WHERE key = ?", "s", key);
    }
    for (size_t i = 0; i < batch->cable_days.length / sizeof(struct cable_day); i++)
        store_cable_day(database, (const struct cable_day *)batch->cable_days.data + i);
    if (batch->jobs)
        store_jobs(database, batch->jobs, batch->jobs_wall_ms);
}

/* Takes a query for the ID, the time and the places of events. Returns whether there were any. */
static bool remove_events(struct database *database, sqlite3_stmt *found)
{
    uint64_t ids[PRUNED_AT_ONCE];
    size_t count = 0;

    while (count < PRUNED_AT_ONCE && sql_next(database, found)) {
        ids[count++] = sql_number(found, 0);
        for_each_mention(database,
                         "DELETE FROM mentions WHERE (node, time, event, port) = (?, ?, ?, ?)",
                         sql_text(found, 2), sql_number(found, 1), sql_number(found, 0));
    }
    sqlite3_reset(found);
    for (size_t i = 0; i < count; i++)
        sql_run(database, "DELETE FROM events WHERE id = ?", "i", ids[i]);
    return count > 0;
}

static bool remove_cable_days(struct database *database, uint64_t before_day)
{
    sql_run(database, "DELETE FROM cable_days WHERE day < ?", "i", before_day);
    return sql_run(database, "SELECT changes()", "") > 0;
}

/* Whichever is older goes first: a day of the cables' readings, some jobs, or some events. */
static bool remove_oldest(struct database *database)
{
    uint64_t day = sql_run(database, "SELECT min(day) FROM cable_days", "");
    uint64_t event_ms = sql_run(database, "SELECT time FROM events ORDER BY id LIMIT 1", "");

    return (day && day < event_ms / DAY_MS && remove_cable_days(database, day + 1)) ||
           remove_jobs(database, event_ms, PRUNED_AT_ONCE) ||
           remove_events(database, sql_query(database,
                                             "SELECT id, time, places FROM events WHERE id <="
                                             " (SELECT max(id) FROM events) - ? ORDER BY id",
                                             "i", (uint64_t)LEAST_EVENTS_KEPT)) ||
           (day && remove_cable_days(database, day + 1)) ||
           remove_jobs(database, UINT64_MAX, PRUNED_AT_ONCE);
}

bool store_prune(struct database *database, uint64_t before_ms, uint64_t most_bytes)
{
    uint64_t most_pages = most_bytes / MAX(sql_run(database, "PRAGMA page_size", ""), 1);
    uint64_t pages = sql_run(database, "PRAGMA page_count", "");
    uint64_t free_pages = sql_run(database, "PRAGMA freelist_count", "");

    if (pages > most_pages && free_pages) {
        sql_run(database, "PRAGMA incremental_vacuum(1024)", "");
        return true;
    }
    return remove_events(database,
                         sql_query(database,
                                   "SELECT id, time, places FROM events WHERE time < ?1 AND"
                                   " end_time < ?1 ORDER BY time",
                                   "i", before_ms)) ||
           remove_cable_days(database, before_ms / DAY_MS) ||
           remove_jobs(database, before_ms, PRUNED_AT_ONCE) ||
           (pages > most_pages && remove_oldest(database));
}
