/* The journal's events and the cables' daily rows. They go into a new journal in memory by bound
 * inserts, so SQLite never opens a stranger's file. */
#include "alerts/alert.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "collectors/schema/port.h"
#include "exporter/bundle/lines.h"
#include "exporter/bundle/records.h"

#include <math.h>

enum { PIECE_BYTES = 256 << 10, MOST_EVENT_BYTES = 128 << 20 };

struct event_piece {
    struct journal_cursor *cursor;
    struct buf *out;
    size_t end;
    bool has_more;
};

static bool put_event(void *context, const struct event *event)
{
    struct event_piece *piece = context;
    struct journal_cursor *cursor = piece->cursor;
    struct buf *out = piece->out;
    size_t start = out->length;

    if (cursor->events == MOST_BUNDLED_EVENTS || cursor->event_bytes > MOST_EVENT_BYTES) {
        put_note(out, "The journal is too long, so only its newest %s events are in the bundle.",
                 text_of_count(cursor->events).text);
        return false;
    }
    json_put_rounded(out, json_pack("{so}", "event", event_json(event)), EVENT_DIGITS);
    if (out->length - start > (size_t)LONGEST_LINE_MIB << 20) {
        out->length = start;
        put_note(out, "Event %s is left out, as it lists too many places.",
                 text_of_number(event->id).text);
    } else {
        buf_put_char(out, '\n');
    }
    cursor->events++;
    cursor->event_bytes += out->length - start;
    cursor->last_id = event->id;
    piece->has_more = out->length > piece->end;
    return !piece->has_more;
}

bool put_events(struct database *database, struct journal_cursor *cursor, struct buf *out)
{
    const struct event_query query = {
        .since_ms = cursor->since_ms, .after = cursor->last_id, .is_newest_first = true};
    struct event_piece piece = {cursor, out, out->length + PIECE_BYTES, false};
    struct error error;

    if (!query_events(database, &query, (struct event_visitor){put_event, &piece}, NULL, &error))
        return piece.has_more;
    put_note(out, "Some events are missing, as the journal cannot be read: %s.", error.text);
    return false;
}

/* A figure that is not known is NAN, of which jansson makes no value. */
static void put_cable_day(const struct cable_day *day, struct buf *out)
{
    put_record("cable_day",
               json_pack("{so so so* so*}", "time", json_of_time(day->day * DAY_MS), "serial",
                         json_of_printable(day->serial), "receive_watts",
                         json_real(day->receive_watts), "raw_ratio", json_real(day->raw_ratio)),
               out);
}

bool put_cable_days(struct database *database, struct journal_cursor *cursor, struct buf *out)
{
    struct buf rows = {0};
    struct error error;

    if (!cursor->day || cursor->day < cursor->since_ms / DAY_MS)
        return false;

    int err = query_cable_days(database, NULL, cursor->day, cursor->day, &rows, &error);
    size_t count = rows.length / sizeof(struct cable_day);
    bool fits = cursor->days + count <= MOST_BUNDLED_DAYS;

    if (err)
        put_note(out, "Some cables' days are missing, as the journal cannot be read: %s.",
                 error.text);
    if (!fits)
        put_note(out, "The journal is too long, so the cables' days up to %s are left out.",
                 text_of_moment(cursor->day * DAY_MS).text);
    for (size_t i = 0; fits && i < count; i++)
        put_cable_day((const struct cable_day *)rows.data + i, out);
    buf_fini(&rows);
    cursor->days += count;
    cursor->day--;
    return !err && fits;
}

static struct event_place place_of(struct loading *loading, json_t *body)
{
    static const char *const names[2][3] = {{"guid", "node", "port"},
                                            {"peer_guid", "peer_node", "peer_port"}};
    struct event_place place = {.count = member_number(loading, body, "count", INT64_MAX)};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *guid = member_text(loading, body, names[i][0]);

        if (*guid || i == 0)
            place.ends[i] =
                (struct event_end){guid, member_text(loading, body, *guid ? names[i][1] : "device"),
                                   (unsigned)member_number(loading, body, names[i][2], UINT32_MAX)};
    }
    return place;
}

static char *details_of(json_t *body)
{
    static const char *const common[] = {"id",      "time",    "end",   "kind",
                                         "summary", "ongoing", "places"};
    json_t *details = json_copy(body);

    for (size_t i = 0; i < COUNT_OF(common); i++)
        json_object_del(details, common[i]);

    char *text = json_dumps(details, JSON_COMPACT);
    json_decref(details);
    return text;
}

/* An event of a kind that this release does not know is left out. */
void take_event(struct loading *loading, json_t *body)
{
    json_t *places = member_of_type(loading, body, "places", JSON_ARRAY);
    struct event event = {.id = member_number(loading, body, "id", INT64_MAX - 1),
                          .time_ms = member_time(loading, body, "time"),
                          .end_ms = member_time(loading, body, "end"),
                          .summary = member_text(loading, body, "summary"),
                          .place_count = json_array_size(places),
                          .is_ongoing = member_flag(loading, body, "ongoing")};
    struct short_text episode = text_of_number(event.id);
    unsigned kind;

    require_member(loading, "id", event.id);
    if (!parse_choice(member_text(loading, body, "kind"), event_kind_names, &kind))
        return;
    event.kind = kind;
    event.episode = event.is_ongoing ? episode.text : NULL;
    event.details = details_of(body);
    event.places = mem_alloc(event.place_count, sizeof(*event.places));
    for (size_t i = 0; i < event.place_count; i++)
        event.places[i] = place_of(loading, json_array_get(places, i));
    store_event(loading->bundle->journal, &event);
    loading->bundle->event_count++;
    free(event.places);
    free((char *)event.details);
}

static double member_figure(struct loading *loading, json_t *body, const char *name)
{
    json_t *figure = json_object_get(body, name);

    require_member(loading, name, !figure || json_is_number(figure));
    return figure ? json_number_value(figure) : NAN;
}

void take_cable_day(struct loading *loading, json_t *body)
{
    struct cable_day day = {member_time(loading, body, "time") / DAY_MS, "",
                            member_figure(loading, body, "receive_watts"),
                            member_figure(loading, body, "raw_ratio")};

    COPY_TEXT(day.serial, member_text(loading, body, "serial"));
    store_cable_day(loading->bundle->journal, &day);
}

/* A node or a device that nothing has happened to is still a target. */
int finish_journal(struct loading *loading, struct error *error)
{
    const struct topology *topology = loading->topology;
    const struct table *ports = snapshot_table(loading->tables, &port_schema);
    struct database *journal = loading->bundle->journal;
    struct journal_batch known = {0};

    for (size_t i = 0; i < topology->node_count; i++)
        batch_put_pair(&known.nodes, text_of_guid(topology->nodes[i].info.guid).text,
                       topology->nodes[i].name);
    for (size_t row = 0; row < table_row_count(ports); row++)
        batch_put_pair(&known.nodes, "", table_label(ports, row, PORT_LABEL_DEVICE));
    store_batch(journal, &known);
    batch_fini(&known);
    sql_run(journal, "COMMIT", "");
    return database_result(journal, error)
               ? error_set(error, "the events make no journal: %s", error->text)
               : 0;
}
