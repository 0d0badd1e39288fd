#include "exporter/report/scan.h"

#include "alerts/journal/store.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "exporter/report/figures.h"

#include <math.h>

void scan_init(struct scan *scan, struct database *database)
{
    sqlite3_stmt *row = sql_query(database, "SELECT id, guid, name FROM nodes ORDER BY id", "");
    size_t capacity = 0;

    *scan = (struct scan){.database = database};
    while (sql_next(database, row)) {
        struct spot node = {.name = mem_strdup(sql_text(row, 2)), .row = sql_number(row, 0)};

        node.is_device = !parse_u64(sql_text(row, 1), &node.id);
        if (node.is_device)
            node.id = text_hash(node.name);
        scan->nodes = mem_grow(scan->nodes, &capacity, scan->node_count + 1, sizeof(node));
        scan->nodes[scan->node_count++] = node;
    }
}

void scan_fini(struct scan *scan)
{
    for (size_t i = 0; i < scan->node_count; i++)
        free((char *)scan->nodes[i].name);
    free(scan->nodes);
}

sqlite3_stmt *scan_begin_earlier_alerts(const struct scan *scan, const struct period *period)
{
    return sql_query(scan->database,
                     SELECT_SCANNED "WHERE id < ? AND kind IN (" ALERT_KINDS ") ORDER BY id", "i",
                     period->first_id);
}

sqlite3_stmt *scan_begin(const struct scan *scan, const struct period *period)
{
    return sql_query(scan->database,
                     SELECT_SCANNED "WHERE id >= ?1 AND CASE WHEN time >= ?3 THEN kind IN"
                                    " ('link_down', 'link_up', 'forgotten', 'replaced',"
                                    " 'cabling_changed') WHEN time >= ?2 OR end_time >= ?2 THEN 1"
                                    " ELSE kind IN (" ALERT_KINDS ") END ORDER BY id",
                     "iii", period->first_id, period->span.since_ms, period->span.until_ms);
}

sqlite3_stmt *scan_begin_at(const struct scan *scan, uint64_t event_id)
{
    return sql_query(scan->database, SELECT_SCANNED "WHERE id = ?", "i", event_id);
}

bool scan_next(const struct scan *scan, sqlite3_stmt *rows, struct scanned *event)
{
    unsigned kind;

    while (sql_next(scan->database, rows)) {
        if (!parse_choice(sql_text(rows, 3), event_kind_names, &kind))
            continue;
        *event =
            (struct scanned){sql_number(rows, 0), sql_number(rows, 1), sql_number(rows, 2), kind,
                             sql_text(rows, 4),   sql_text(rows, 5),   sql_text(rows, 6)};
        return true;
    }
    return false;
}

static int compare_rows(const void *left, const void *right)
{
    return ORDER_OF(((const struct spot *)left)->row, ((const struct spot *)right)->row);
}

static struct spot spot_of(const struct scan *scan, uint64_t row, uint64_t port)
{
    if (!row || !scan->node_count)
        return (struct spot){0};

    /* The rows count from 1, unless someone has removed one. */
    const struct spot *node = &scan->nodes[MIN(row, scan->node_count) - 1];
    if (node->row != row)
        node = bsearch(&(struct spot){.row = row}, scan->nodes, scan->node_count, sizeof(*node),
                       compare_rows);
    return node ? (struct spot){node->id, node->name, row, (unsigned)port, node->is_device}
                : (struct spot){0};
}

bool scan_next_place(const struct scan *scan, const char **cursor, struct spots *place)
{
    uint64_t numbers[PLACE_NUMBERS];

    while (store_next_place(cursor, numbers)) {
        *place = (struct spots){
            {spot_of(scan, numbers[0], numbers[1]), spot_of(scan, numbers[2], numbers[3])},
            numbers[4]};
        if (place->ends[0].name)
            return true;
    }
    return false;
}

bool scanned_is_of_node(const struct scanned *event)
{
    const char *cursor = event->places;
    uint64_t numbers[PLACE_NUMBERS];

    return store_next_place(&cursor, numbers) && !numbers[1];
}

const char *scan_device_name(const struct scan *scan, uint64_t id)
{
    for (size_t i = 0; i < scan->node_count; i++)
        if (scan->nodes[i].is_device && scan->nodes[i].id == id)
            return scan->nodes[i].name;
    return NULL;
}

/* A quote within a text is escaped, so a quoted name before a colon is always a key. */
const char *detail_find(const char *details, const char *quoted_name)
{
    while ((details = strstr(details, quoted_name))) {
        details += strlen(quoted_name);
        if (*details == ':')
            return details + 1 + (details[1] == ' ');
    }
    return NULL;
}

double detail_number(const char *details, const char *quoted_name)
{
    const char *value = detail_find(details, quoted_name);

    return value ? fmax(strtod(value, NULL), 0) : 0;
}

void spots_put_words(const struct spot *ends, struct buf *out)
{
    for (const struct spot *end = ends; end < ends + 2 && end->id; end++) {
        buf_put_str(out, end == ends ? "" : " to ");
        text_put_printable(out, end->name && *end->name ? end->name : text_of_guid(end->id).text);
        if (end->port)
            buf_printf(out, " port %u", end->port);
    }
}

json_t *spots_json(const struct spot *ends)
{
    static const char *const names[2][3] = {{"guid", "node", "port"},
                                            {"peer_guid", "peer_node", "peer_port"}};
    struct buf words = {0};

    spots_put_words(ends, &words);

    json_t *object = json_pack("{ss}", "link", buf_str(&words));
    for (size_t i = 0; i < 2 && ends[i].id; i++) {
        if (!ends[i].is_device)
            json_object_set_new(object, names[i][0], json_string(text_of_guid(ends[i].id).text));
        json_object_set_new(object, ends[i].is_device ? "device" : names[i][1],
                            json_of_printable(ends[i].name ? ends[i].name : ""));
        json_object_set_new(object, names[i][2], json_integer(ends[i].port));
    }
    buf_fini(&words);
    return object;
}
