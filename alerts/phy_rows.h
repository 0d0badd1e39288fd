/* Finds what the phy collector has published about the place that an alert is on. */
#pragma once

#include "alerts/subjects.h"
#include "collectors/schema/phy.h"

/* The first row, in the host's or the fabric's table of the pair, for a port or for a node. The
 * place's own table starts with the same key. `more`, which may be NULL, is the key's next label.
 */
bool place_phy_row(const struct place *at, const struct table_pair *tables, const char *more,
                   struct place *found);

/* Whether the phy collector has yet to read the port in that respect. */
bool phy_has_doubt(const struct place *at, enum doubt_column doubt);

/* A finding at either end of a link. */
bool place_finding(const struct place *at, const char *finding, struct place *found);

/* A label that is no part of the row's key, counting from the first such label. */
static inline const char *detail_at(const struct place *at, unsigned detail)
{
    return label_at(at, table_schema(at->table)->key_count + detail);
}

/* The annotations `cable` and `cause` of an alert. Each appends nothing unless the place is a link
 * of which something is known. prometheus/annotation.c has their twins. */
void put_cable_note(const struct place *at, struct buf *out);
void put_cause_note(const struct place *at, struct buf *out);
