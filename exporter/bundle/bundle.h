/* A support bundle that has been read into memory. docs/bundle.md gives the format.
 *
 * A bundle never changes, and any thread may read it. Only the journal needs its lock. */
#pragma once

#include "alerts/journal/database.h"
#include "exporter/api/inventory.h"
#include "exporter/api/links.h"

#include <pthread.h>

struct bundle {
    char *host;
    char *release; /* of the ibwatch that made the bundle */
    uint64_t time_ms;
    uint64_t enabled;   /* a bit for each source that was on */
    struct names notes; /* what could not be gathered */
    struct buf settings;

    const struct snapshot *snapshot;
    const struct topology *topology; /* NULL if the fabric was not seen */
    struct counter_table host_ports;
    json_t *health; /* as /api/v1/health gives it */

    /* As text, which takes a tenth of the memory of jansson's values. */
    struct bundle_part {
        enum inventory_section section;
        struct part_name names[2];
        char *text;
    } * parts;
    size_t part_count;

    struct database *journal;
    pthread_mutex_t journal_lock;
    uint64_t event_count;
};

/* Both take any bytes, and write nothing to a disk. */
MUST_CHECK int bundle_load(const char *path, struct bundle **bundle, struct error *error);
MUST_CHECK int bundle_parse(const struct buf *file, struct bundle **bundle, struct error *error);

/* Takes NULL. */
void bundle_free(struct bundle *bundle);

/* Each gives what the route of its name gave. The caller owns the result. */
json_t *bundle_alerts(const struct bundle *bundle);
json_t *bundle_links(const struct bundle *bundle, const struct link_query *query);

/* Takes over the query. */
struct text_source *bundle_inventory(const struct bundle *bundle, struct inventory_query query);
