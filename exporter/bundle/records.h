/* The records of a bundle, each of which is one line: {"KIND": {...}}. A file for each topic writes
 * its records and reads them back. */
#pragma once

#include "alerts/journal/query.h"
#include "collectors/base/json.h"
#include "exporter/bundle/bundle.h"

enum { BUNDLE_VERSION = 1, MOST_BUNDLED_EVENTS = 200000, MOST_BUNDLED_DAYS = 1000000 };

/* A bundle while it is being read. */
struct loading {
    struct bundle *bundle;
    const char *wrong; /* the first member that made no sense; NULL while all is well */

    struct snapshot *tables;
    struct topology *topology;
    struct buf peers;   /* for each of the topology's ports, until all nodes are known */
    json_t *host_rates; /* until the table of ports is sealed */
    size_t node_capacity, port_capacity, part_capacity;
};

/* members.c. A member that is absent is empty or 0. So is one that is wrong, which is noted. */
void require_member(struct loading *loading, const char *name, bool is_good);
json_t *member_of_type(struct loading *loading, json_t *object, const char *name, json_type type);
const char *member_text(struct loading *loading, json_t *object, const char *name);
uint64_t member_number(struct loading *loading, json_t *object, const char *name, uint64_t most);
uint64_t member_guid(struct loading *loading, json_t *object, const char *name);
uint64_t member_time(struct loading *loading, json_t *object, const char *name);
bool member_flag(struct loading *loading, json_t *object, const char *name);

/* Takes over the body. */
void put_record(const char *kind, json_t *body, struct buf *out);
void put_note(struct buf *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* rows.c */
void put_row(const struct table *table, size_t row, struct buf *out);
void take_row(struct loading *loading, json_t *body);

/* rates.c */
json_t *json_of_rates(const struct counter_reading *reading);
const struct counter_reading *member_rates(struct loading *loading, json_t *object);
void put_host_rates(const struct counter_table *ports, struct buf *out);
void take_host_rates(struct loading *loading, json_t *body);
void finish_host_rates(struct loading *loading);

/* nodes.c */
void put_node(const struct topology_node *node, struct buf *out);
void take_node(struct loading *loading, json_t *body);
MUST_CHECK int finish_topology(struct loading *loading, struct error *error);

/* alerts.c */
void put_alerts(json_t *health, struct buf *out);
void take_alert(struct loading *loading, json_t *body);
void take_concern(struct loading *loading, json_t *body);
void take_unknown(struct loading *loading, json_t *body);
void take_unknown_in(struct loading *loading, json_t *body);
void take_silence(struct loading *loading, json_t *body);

/* parts.c */
void take_cable(struct loading *loading, json_t *body);
void take_switch(struct loading *loading, json_t *body);
void take_adapter(struct loading *loading, json_t *body);

/* journal.c. The journal is written newest first, so that a limit cuts off the oldest. */
struct journal_cursor {
    uint64_t since_ms;
    uint64_t last_id; /* of the last event written */
    uint64_t day;     /* the next to write */
    uint64_t events, event_bytes, days;
};

/* Each appends one piece, and returns whether there is more. */
bool put_events(struct database *database, struct journal_cursor *cursor, struct buf *out);
bool put_cable_days(struct database *database, struct journal_cursor *cursor, struct buf *out);
void take_event(struct loading *loading, json_t *body);
void take_cable_day(struct loading *loading, json_t *body);
MUST_CHECK int finish_journal(struct loading *loading, struct error *error);
