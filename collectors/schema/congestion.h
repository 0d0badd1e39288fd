/* The roots of congestion, and the ports that they hold up. Both tables are keyed like the fabric's
 * ports, by the port that sends, and have rows only while there is a root. */
#pragma once

#include "collectors/registry/snapshot.h"

enum root_kind { ROOT_FULL_LINK, ROOT_SLOW_RECEIVER, ROOT_DEADLOCK };

/* The values of ROOT_LABEL_KIND, ended by NULL. */
extern const char *const root_kind_names[];

enum root_column { ROOT_INFO, ROOT_VICTIMS, ROOT_SENDING };
enum root_label { ROOT_LABEL_GUID, ROOT_LABEL_NODE, ROOT_LABEL_PORT, ROOT_LABEL_KIND };

enum victim_column { VICTIM_INFO };
enum victim_label {
    VICTIM_LABEL_GUID,
    VICTIM_LABEL_NODE,
    VICTIM_LABEL_PORT,
    VICTIM_LABEL_ROOT, /* three, in the same order */
};

extern const struct table_schema root_schema, victim_schema;

/* What the tables say of one of the fabric's ports. */
struct blame {
    enum { BLAME_NONE, BLAME_VICTIM, BLAME_ROOT } role;
    enum root_kind kind;
    const struct table *roots;
    size_t root;     /* the root's row there */
    size_t root_end; /* and in the table of the fabric's ports */
};

struct blame blame_of_end(const struct snapshot *tables, size_t end);

/* For a row of the table of roots. */
struct blame blame_of_root(const struct snapshot *tables, size_t root);
