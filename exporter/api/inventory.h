/* The cables, switches and adapters that the phy collector knows: /api/v1/inventory. */
#pragma once

#include "collectors/readers/roster.h"
#include "exporter/text_source.h"

enum { MOST_TARGETS = 1024, INVENTORY_DIGITS = 7 };

enum inventory_section {
    INVENTORY_CABLES,
    INVENTORY_SWITCHES,
    INVENTORY_ADAPTERS,
    INVENTORY_SECTIONS
};

/* Zeroed, it selects everything. */
struct inventory_query {
    struct inventory_target {
        char *text;
        struct target target;
        bool has_matched;
    } * targets;
    size_t count;
    bool omits_readings; /* only what names the parts is given */
};

/* False if the query already has MOST_TARGETS. */
MUST_CHECK bool inventory_query_add(struct inventory_query *query, const char *target);
void inventory_query_fini(struct inventory_query *query);

/* Whether the query selects the node, or the cable in the port. */
bool inventory_selects(struct inventory_query *query, const struct reader_site *site);

/* Takes over the query. The roster's lock is held for one node at a time. */
struct text_source *inventory_json_new(struct roster *roster, struct inventory_query query);

/* The whole inventory as the records of a bundle. */
struct text_source *inventory_records_new(struct roster *roster);

/* The rest is for giving the same answer from those records. */

/* A node, or one end of a cable. */
struct part_name {
    const char *name; /* NULL if there is no such end */
    uint64_t guid;
    unsigned port;
};

bool inventory_selects_names(struct inventory_query *query, const struct part_name names[2]);
void inventory_omit_readings(json_t *site);

extern const char *const inventory_starts[INVENTORY_SECTIONS];
void inventory_put_end(const struct inventory_query *query, struct buf *out);
