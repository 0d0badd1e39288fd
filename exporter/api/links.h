/* The worst or the busiest links with their rates: /api/v1/links, and what `top` shows. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"
#include "collectors/fabric/topology.h"
#include "exporter/api/rates.h"

#include <jansson.h>

enum { LONGEST_FILTER = 255, MOST_LINKS = 1000 };

enum link_scope { LINKS_OF_EITHER, LINKS_OF_HOST, LINKS_OF_FABRIC };
enum link_order { BY_ERRORS, BY_CONGESTION, BY_THROUGHPUT, BY_FLAPS, BY_STALLED };

/* Ended by NULL. The first letter of each name is its key in top. */
extern const char *const link_order_names[];

struct link_query {
    unsigned scope;
    unsigned order;
    char filter[LONGEST_FILTER + 1]; /* part of a name or a GUID, in any case */
    bool errors_only;
    size_t limit;
};

/* Sets `scope`, `sort`, `filter`, `errors-only` or `limit` from text. */
MUST_CHECK int link_query_set(struct link_query *query, const char *name, const char *value,
                              struct error *error);

/* Appends it as the query of a URL. */
void link_query_format(const struct link_query *query, struct buf *out);

/* `report` has the alerts and their concerns. The query's scope does not count here. The topology
 * may be NULL. */
json_t *links_of_host(const struct counter_table *ports, json_t *report,
                      const struct link_query *query);
json_t *links_of_fabric(const struct topology *topology, json_t *report,
                        const struct link_query *query);
