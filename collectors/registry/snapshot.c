#include "collectors/registry/snapshot.h"

#include "collectors/base/mem.h"

#include <stdatomic.h>

struct entry {
    const struct table_schema *schema;
    const struct table *table;
    struct table *unsealed; /* the same table, while it is ours to change */
};

struct snapshot {
    atomic_uint references;
    struct entry *entries;
    size_t count;
    size_t capacity;
};

struct snapshot *snapshot_new(void)
{
    struct snapshot *snapshot = mem_alloc(1, sizeof(*snapshot));

    snapshot->references = 1;
    return snapshot;
}

const struct snapshot *snapshot_acquire(const struct snapshot *snapshot)
{
    ((struct snapshot *)snapshot)->references++;
    return snapshot;
}

void snapshot_release(const struct snapshot *snapshot)
{
    struct snapshot *owned = (struct snapshot *)snapshot;

    if (!owned || --owned->references > 0)
        return;
    for (size_t i = 0; i < owned->count; i++)
        table_release(owned->entries[i].table);
    free(owned->entries);
    free(owned);
}

static struct entry *find_entry(const struct snapshot *snapshot, const struct table_schema *schema)
{
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->entries[i].schema == schema)
            return &snapshot->entries[i];
    return NULL;
}

static struct entry *add_entry(struct snapshot *snapshot, const struct table_schema *schema,
                               const struct table *table)
{
    snapshot->entries =
        mem_grow(snapshot->entries, &snapshot->capacity, snapshot->count + 1, sizeof(struct entry));
    snapshot->entries[snapshot->count] = (struct entry){.schema = schema, .table = table};
    return &snapshot->entries[snapshot->count++];
}

/* The table to add rows to: a new one, or a private copy of a shared one. */
static struct table *unsealed_table(struct snapshot *snapshot, const struct table_schema *schema)
{
    struct entry *entry = find_entry(snapshot, schema);

    if (!entry)
        entry = add_entry(snapshot, schema, NULL);
    if (!entry->unsealed) {
        entry->unsealed = table_new(schema);
        if (entry->table)
            table_add_rows(entry->unsealed, entry->table);
        table_release(entry->table);
        entry->table = entry->unsealed;
    }
    return entry->unsealed;
}

struct row snapshot_add_row(struct snapshot *snapshot, const struct table_schema *schema,
                            const char *const *key)
{
    return table_add_row(unsealed_table(snapshot, schema), key);
}

void snapshot_add_table(struct snapshot *snapshot, const struct table *table)
{
    if (find_entry(snapshot, table_schema(table)))
        table_add_rows(unsealed_table(snapshot, table_schema(table)), table);
    else
        add_entry(snapshot, table_schema(table), table_acquire(table));
}

void snapshot_seal(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++) {
        if (snapshot->entries[i].unsealed)
            table_seal(snapshot->entries[i].unsealed);
        snapshot->entries[i].unsealed = NULL;
    }
}

const struct snapshot *snapshot_merge(const struct snapshot *const *parts, size_t count)
{
    struct snapshot *merged = snapshot_new();

    for (size_t part = 0; part < count; part++)
        for (size_t i = 0; i < parts[part]->count; i++)
            snapshot_add_table(merged, parts[part]->entries[i].table);
    snapshot_seal(merged);
    return merged;
}

const struct snapshot *snapshot_claims(const struct snapshot *snapshot)
{
    struct snapshot *claims = snapshot_new();

    for (size_t i = 0; i < snapshot->count; i++) {
        const struct table *table = snapshot->entries[i].table;

        table_add_claims(unsealed_table(claims, table_schema(table)), table);
    }
    snapshot_seal(claims);
    return claims;
}

const struct table *snapshot_table(const struct snapshot *snapshot,
                                   const struct table_schema *schema)
{
    const struct entry *entry = find_entry(snapshot, schema);

    return entry ? entry->table : NULL;
}

const struct table *snapshot_trade_for_table(const struct snapshot *snapshot,
                                             const struct table_schema *schema)
{
    const struct table *table = snapshot_table(snapshot, schema);

    if (table)
        table_acquire(table);
    snapshot_release(snapshot);
    return table;
}

bool snapshot_is_empty(const struct snapshot *snapshot)
{
    return snapshot->count == 0;
}
