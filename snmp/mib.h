/* Tables as a tree of OIDs, without net-snmp. Each OID here is relative to the tree's root:
 *
 *     1 (objects) . table . 1 (entry) . column . index
 *     1 (objects) . table . column . 0                      for a table without a key
 *
 * The index is the row's key: a number as itself, a GUID as its 8 bytes, and a text as its length
 * and then its bytes. Rows are sorted that way, so every look-up is a binary search. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/registry/table.h"
#include "snmp/forms.h"

enum { MIB_MAX_ROOT = 32, MIB_MAX_OID = 128 - MIB_MAX_ROOT };
enum { MIB_NOTIFICATIONS = 0, MIB_OBJECTS = 1, MIB_ENTRY = 1 };

struct mib_oid {
    size_t length;
    uint32_t parts[MIB_MAX_OID];
};

/* One column of one table: a label or a value. */
struct mib_object {
    const struct table_schema *schema;
    uint32_t number;
    const struct form *form;
    bool is_label;
    unsigned position; /* among the schema's labels or columns */
};

struct mib_value {
    enum mib_type type;
    uint64_t number; /* an integer's is signed; a time stamp's is in ms since 1970 */
    struct buf text; /* reused from one look-up to the next; the caller ends it */
};

enum mib_result { MIB_FOUND, MIB_NO_OBJECT, MIB_NO_INSTANCE };

/* `acquire` gives the newest table of a schema, or NULL, and its caller releases that. */
struct mib_source {
    const struct table *(*acquire)(void *context, const struct table_schema *schema);
    void *context;
};

struct mib;

struct mib *mib_new(struct mib_source source);
void mib_free(struct mib *mib);

/* Those of its labels and columns that have a number. */
void mib_add_table(struct mib *mib, const struct table_schema *schema);

/* In the order of their OIDs. */
const struct mib_object *mib_objects(const struct mib *mib, size_t *count);

/* Without an index. */
void mib_object_oid(const struct mib_object *object, struct mib_oid *oid);

/* False if the cell is absent, or its index does not fit into an OID. */
bool mib_read_cell(const struct mib_object *object, const struct table *table, size_t row,
                   struct mib_oid *oid, struct mib_value *value);

enum mib_result mib_get(const struct mib *mib, const struct mib_oid *oid, struct mib_value *value);

/* Moves `oid`, which may be anything, to the next that has a value. False at the end. */
bool mib_get_next(const struct mib *mib, struct mib_oid *oid, struct mib_value *value);

/* Dotted numbers that could be the root of a tree. */
MUST_CHECK bool mib_parse_root(const char *text, struct mib_oid *root);
