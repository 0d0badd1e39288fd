#include "alerts/journal/query.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/targets/target.h"

#include <math.h>
#include <search.h>

#define SELECT_EVENTS                                                                              \
    "SELECT id, time, end_time, kind, summary, places, details, episode FROM events "

#define SELECT_BETWEEN SELECT_EVENTS "WHERE id BETWEEN ? AND ?"

enum { ID, TIME, END_TIME, KIND, SUMMARY, PLACES, DETAILS, EPISODE };

struct named_node {
    uint64_t id;
    char *guid;
    char *name;
};

struct search {
    struct database *database;
    const struct event_query *query;
    struct event_visitor visitor;
    uint64_t first_ms, last_ms; /* of the start of an event that may count */
    uint64_t first_id, last_id;
    void *nodes; /* a tree of those met so far */
    struct event_place *places;
    size_t place_capacity;
    uint64_t *ids; /* of the events that mention a target */
    size_t id_count, id_capacity;
};

/* Both an ID and a named_node start with the number. */
static int compare_ids(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left;
    uint64_t other = *(const uint64_t *)right;

    return (one > other) - (one < other);
}

static void free_node(void *item)
{
    struct named_node *node = item;

    free(node->guid);
    free(node->name);
    free(node);
}

static struct event_end end_of(struct search *search, uint64_t id, uint64_t port)
{
    struct named_node **found = tfind(&id, &search->nodes, compare_ids);

    if (id && !found) {
        sqlite3_stmt *row =
            sql_query(search->database, "SELECT guid, name FROM nodes WHERE id = ?", "i", id);
        struct named_node *node = mem_alloc(1, sizeof(*node));
        bool exists = sql_next(search->database, row);

        *node = (struct named_node){id, mem_strdup(exists ? sql_text(row, 0) : ""),
                                    mem_strdup(exists ? sql_text(row, 1) : "")};
        found = tsearch(node, &search->nodes, compare_ids);
    }
    return found ? (struct event_end){(*found)->guid, (*found)->name, (unsigned)port}
                 : (struct event_end){0};
}

/* Returns whether the search goes on. */
static bool offer(struct search *search, sqlite3_stmt *row)
{
    const struct event_query *query = search->query;
    struct event event = {.id = sql_number(row, ID),
                          .time_ms = sql_number(row, TIME),
                          .end_ms = sql_number(row, END_TIME)};
    uint64_t numbers[PLACE_NUMBERS];
    unsigned kind;

    /* A stop lasts until the next start. */
    bool is_endless =
        !event.end_ms && strcmp(sql_text(row, KIND), event_kind_names[EVENT_STOPPED]) == 0;
    if ((MAX(event.time_ms, event.end_ms) < query->since_ms && !is_endless) ||
        event.time_ms > search->last_ms ||
        !parse_choice(sql_text(row, KIND), event_kind_names, &kind) ||
        (query->kinds && !(query->kinds & BIT(kind))))
        return true;
    event.kind = kind;
    event.summary = sql_text(row, SUMMARY);
    event.details = (const char *)sqlite3_column_text(row, DETAILS);
    event.episode = (const char *)sqlite3_column_text(row, EPISODE);
    event.is_ongoing = event.episode != NULL;
    for (const char *cursor = sql_text(row, PLACES); store_next_place(&cursor, numbers);) {
        search->places = mem_grow(search->places, &search->place_capacity, event.place_count + 1,
                                  sizeof(*search->places));
        search->places[event.place_count++] = (struct event_place){
            {end_of(search, numbers[0], numbers[1]), end_of(search, numbers[2], numbers[3])},
            numbers[4]};
    }
    event.places = search->places;
    return search->visitor.visit(search->visitor.context, &event);
}

/* After a step of the clock, times are not in the order of the IDs, so the whole period counts. */
static void search_everywhere(struct search *search)
{
    static const char *const queries[2][2] = {
        {SELECT_BETWEEN " ORDER BY id", SELECT_BETWEEN " ORDER BY id DESC"},
        {SELECT_BETWEEN " AND " IS_LAPSE " ORDER BY id",
         SELECT_BETWEEN " AND " IS_LAPSE " ORDER BY id DESC"}};
    const struct event_query *query = search->query;
    bool wants_only_lapses =
        query->kinds && !(query->kinds & ~(BIT(EVENT_STOPPED) | BIT(EVENT_GAP)));
    bool goes_on_to_the_end = query->after && !query->until_ms && !query->is_newest_first;
    struct database *database = search->database;
    sqlite3_stmt *row;

    if ((query->since_ms || query->until_ms) && !wants_only_lapses && !goes_on_to_the_end) {
        row =
            sql_query(database,
                      "SELECT min(first), max(last) FROM (SELECT min(id) first, max(id) last FROM"
                      " events WHERE time BETWEEN ?1 AND ?2 UNION ALL SELECT min(id), max(id) FROM"
                      " events INDEXED BY long_events WHERE " IS_LONG_EVENT
                      " AND end_time >= ?1 AND time <= ?2)",
                      "ii", search->first_ms, search->last_ms);
        if (!sql_next(database, row))
            return;
        search->first_id = MAX(search->first_id, sql_number(row, 0));
        search->last_id = MIN(search->last_id, sql_number(row, 1));
    }
    row = sql_query(database, queries[wants_only_lapses][query->is_newest_first], "ii",
                    search->first_id, search->last_id);
    while (sql_next(database, row) && offer(search, row))
        continue;
}

/* A node of the fabric is the same under each name that it has had. An event about a whole node is
 * about each of its ports too. */
static void collect_mentions(struct search *search, const char *guid_or_device, const char *ports)
{
    sqlite3_stmt *row = sql_query(
        search->database,
        "SELECT event, port FROM mentions WHERE node IN (SELECT id FROM nodes WHERE guid = ?1 OR"
        " (guid = '' AND name = ?1)) AND time BETWEEN ?2 AND ?3 AND event BETWEEN ?4 AND ?5",
        "siiii", guid_or_device, search->first_ms, search->last_ms, search->first_id,
        search->last_id);

    while (sql_next(search->database, row)) {
        struct short_text port = text_of_number(sql_number(row, 1));

        if (ports && sql_number(row, 1) && !pattern_matches(ports, port.text, strlen(port.text)))
            continue;
        search->ids =
            mem_grow(search->ids, &search->id_capacity, search->id_count + 1, sizeof(uint64_t));
        search->ids[search->id_count++] = sql_number(row, 0);
    }
}

static void collect_targets(struct search *search, struct names *unmatched)
{
    const struct names *texts = &search->query->targets;
    struct target *targets = mem_alloc(texts->count, sizeof(*targets));
    struct names *found = mem_alloc(texts->count, sizeof(*found)); /* a GUID, or a device */
    sqlite3_stmt *node = sql_query(search->database, "SELECT guid, name FROM nodes", "");

    for (size_t i = 0; i < texts->count; i++)
        targets[i] = target_parse(texts->items[i].text, strlen(texts->items[i].text));
    while (sql_next(search->database, node)) {
        const char *guid = sql_text(node, 0);
        const char *name = sql_text(node, 1);

        for (size_t i = 0; i < texts->count; i++) {
            const struct target whole = {.name = targets[i].name};

            if (target_matches_node(&whole, name, "") || target_matches(&whole, guid, ""))
                names_add(&found[i], *guid ? guid : name, 0);
        }
    }
    for (size_t i = 0; i < texts->count; i++) {
        if (unmatched && !found[i].count)
            names_add(unmatched, texts->items[i].text, 0);
        names_sort(&found[i]);
        for (size_t j = 0; j < found[i].count; j++)
            collect_mentions(search, found[i].items[j].text, targets[i].port);
        names_fini(&found[i]);
        target_fini(&targets[i]);
    }
    free(found);
    free(targets);
}

static void search_targets(struct search *search, struct names *unmatched)
{
    collect_targets(search, unmatched);
    if (search->id_count)
        qsort(search->ids, search->id_count, sizeof(uint64_t), compare_ids);
    for (uint64_t i = 0, last = 0; i < search->id_count; i++) {
        uint64_t id = search->ids[search->query->is_newest_first ? search->id_count - 1 - i : i];
        sqlite3_stmt *row = sql_query(search->database, SELECT_EVENTS "WHERE id = ?", "i", id);

        if (id != last && sql_next(search->database, row) && !offer(search, row))
            return;
        last = id;
    }
}

int query_events(struct database *database, const struct event_query *query,
                 struct event_visitor visitor, struct names *unmatched, struct error *error)
{
    struct search search = {.database = database,
                            .query = query,
                            .visitor = visitor,
                            .first_ms = query->since_ms - MIN(query->since_ms, LONGEST_EPISODE_MS),
                            .last_ms = query->until_ms ? query->until_ms : UINT64_MAX,
                            .first_id = query->is_newest_first ? 0 : query->after + 1,
                            .last_id = query->is_newest_first && query->after ? query->after - 1
                                                                              : UINT64_MAX};

    sql_run(database, "BEGIN", "");
    if (query->targets.count)
        search_targets(&search, unmatched);
    else
        search_everywhere(&search);
    sql_run(database, "COMMIT", "");
    tdestroy(search.nodes, free_node);
    free(search.places);
    free(search.ids);
    return database_result(database, error);
}

static double figure_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

uint64_t query_next_cable_day(struct database *database, uint64_t day)
{
    /* To SQLite, a text in a damaged row is above every number, and would come again for ever. */
    return sql_run(database, "SELECT min(day) FROM cable_days WHERE day BETWEEN ? AND 1e9", "i",
                   day);
}

int query_cable_days(struct database *database, const char *serial, uint64_t first_day,
                     uint64_t last_day, struct buf *days, struct error *error)
{
    /* The table is in the order of its days, so one cable's rows are looked up day by day. */
    for (uint64_t day = first_day; (day = query_next_cable_day(database, day)) && day <= last_day;
         day++) {
        sqlite3_stmt *row =
            sql_query(database,
                      serial ? "SELECT * FROM cable_days WHERE day = ? AND serial = ?"
                             : "SELECT * FROM cable_days WHERE day = ?",
                      serial ? "is" : "i", day, serial);

        while (sql_next(database, row)) {
            struct cable_day found = {day, "", figure_at(row, 2), figure_at(row, 3)};

            COPY_TEXT(found.serial, sql_text(row, 1));
            buf_put(days, &found, sizeof(found));
        }
    }
    return database_result(database, error);
}
