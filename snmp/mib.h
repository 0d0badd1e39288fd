/* The registry as a tree of OIDs, without net-snmp. Each OID here is relative to the root:
 *
 *     1 (objects) . table . 1 (entry) . column . index
 *
 * The index is the row's key: a number as itself, and a text as its length and then its bytes. Rows
 * are sorted that way, so every look-up is a binary search. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/registry/snapshot.h"

enum { MIB_MAX_ROOT = 32, MIB_MAX_OID = 128 - MIB_MAX_ROOT, MIB_OBJECTS = 1, MIB_ENTRY = 1 };

struct mib_oid {
    size_t length;
    uint32_t parts[MIB_MAX_OID];
};

enum mib_type { MIB_TEXT, MIB_GAUGE32, MIB_COUNTER64 };

/* One column of one table: a label or a value. */
struct mib_object {
    const struct table_schema *schema;
    uint32_t number;
    enum mib_type type;
    bool is_label;
    unsigned position; /* among the schema's labels or columns */
};

struct mib_value {
    enum mib_type type;
    uint64_t number;
    struct buf text; /* reused from one look-up to the next; the caller ends it */
};

enum mib_result { MIB_FOUND, MIB_NO_OBJECT, MIB_NO_INSTANCE };

struct mib;

struct mib *mib_new(void);
void mib_free(struct mib *mib);

/* In the order of their OIDs. */
const struct mib_object *mib_objects(const struct mib *mib, size_t *count);

enum mib_result mib_get(const struct mib *mib, const struct snapshot *view,
                        const struct mib_oid *oid, struct mib_value *value);

/* Moves `oid`, which may be anything, to the next that has a value. False at the end. */
bool mib_get_next(const struct mib *mib, const struct snapshot *view, struct mib_oid *oid,
                  struct mib_value *value);

/* Dotted numbers that could be the root of the tree. */
MUST_CHECK bool mib_parse_root(const char *text, struct mib_oid *root);
