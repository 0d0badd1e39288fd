/* A set of tables, at most one for each schema. It is built aside by one thread, sealed, and then
 * shared by reference without ever changing. */
#pragma once

#include "collectors/registry/table.h"

struct snapshot;

struct snapshot *snapshot_new(void);
const struct snapshot *snapshot_acquire(const struct snapshot *snapshot);
void snapshot_release(const struct snapshot *snapshot);

struct row snapshot_add_row(struct snapshot *snapshot, const struct table_schema *schema,
                            const char *const *key);

/* Shares a sealed table, or merges it into the one that it has of that schema. */
void snapshot_add_table(struct snapshot *snapshot, const struct table *table);

void snapshot_seal(struct snapshot *snapshot);

/* A sealed snapshot with the rows of all `parts`, earlier ones taking precedence as table_seal()
 * describes. A table that only one part has is shared, not copied. */
const struct snapshot *snapshot_merge(const struct snapshot *const *parts, size_t count);

/* A sealed snapshot without values, that claims the wide counters of this one. */
const struct snapshot *snapshot_claims(const struct snapshot *snapshot);

/* NULL if it has no such table. */
const struct table *snapshot_table(const struct snapshot *snapshot,
                                   const struct table_schema *schema);

/* Releases the snapshot, and returns a reference to its table of that schema, or NULL. */
const struct table *snapshot_trade_for_table(const struct snapshot *snapshot,
                                             const struct table_schema *schema);

bool snapshot_is_empty(const struct snapshot *snapshot);
