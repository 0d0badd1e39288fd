/* What the generators share. */
#pragma once

#include "snmp/ibwatch_mib.h"

void put_heading(struct buf *out, const char *title, const char *source, const char *introduction);

/* manual.c */
void write_man_page(struct buf *out);
void write_completion(struct buf *out);
void write_sample_config(struct buf *out);

/* mib.c */
void write_mib(struct buf *out);

/* objects.c */
void write_oids(struct buf *out);
void write_snmp_exporter(struct buf *out);

/* The default of snmp.root-oid. */
const char *default_root(void);

struct object_name {
    char text[64 + 1];
};

struct object_name name_of_object(const struct mib_object *object);

/* Of the object that a label of the key is in the index. */
struct object_name name_of_index(const struct table_schema *schema, unsigned label);

const char *help_of_object(const struct mib_object *object);

/* Steps through the objects a table at a time; `count` starts at 0. */
struct table_objects {
    const struct table_schema *schema;
    const struct mib_object *items;
    size_t count;
};

bool next_table(const struct mib *mib, struct table_objects *table);
