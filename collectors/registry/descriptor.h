/* How a table describes itself. Renderers know tables only through these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MAX_COLUMNS = 64 };

enum metric_kind {
    METRIC_GAUGE,
    METRIC_COUNTER,
    METRIC_INFO,       /* always 1; carries the labels that are not part of the key */
    METRIC_SATURATION, /* holds no value: one series for each counter of the row at its ceiling */
};

/* How SNMP serves a value. snmp/forms.c has the type and the unit of each. */
enum snmp_form {
    FORM_PLAIN, /* Counter64 or Gauge32 */
    FORM_FLAG,  /* 0 where the series is absent, as managers take absence for an error */
    FORM_MBPS,
    FORM_MTPS,
    FORM_MICROSECONDS,
    FORM_MILLICELSIUS,
    FORM_UNIX_TIME,
    FORM_TIME_STAMP,
    FORM_IF_INDEX,
    FORM_PORT_STATE,
    FORM_PHYSICAL_STATE,
    FORM_SM_STATE,
    FORM_COUNTER32,
    FORM_NANOWATTS,
    FORM_MILLIVOLTS,
    FORM_DECIMETERS,
    FORM_PER_TRILLION,
    FORM_PER_TEN_THOUSAND,
    FORM_COUNT,
};

struct column {
    const char *name; /* follows the table's prefix */
    const char *help;
    enum metric_kind kind;
    unsigned decimals; /* if not 0, the value is signed and in units of 10^-decimals */

    /* For hardware counters: the register's highest value where it has fewer than 64 bits, and
     * what one count is worth (0 means 1). */
    uint32_t ceiling;
    uint32_t scale;

    uint32_t snmp_column; /* published, so never changed or reused; 0 if not served */
    enum snmp_form snmp_form;
};

struct label {
    const char *name;
    bool numeric;   /* decimal digits: SNMP serves it as a number */
    bool is_guid;   /* 0x and 16 digits: in an SNMP index, 8 octets */
    bool unindexed; /* in the key, but it may change, so it is no part of what the row is */
    uint32_t snmp_column;
    const char *help; /* for the MIB */
};

struct table;

/* Leaves series out of the text of a scrape. Every other reader still has the whole table. */
struct abridgement {
    const struct table_schema *marker; /* it applies to the snapshots that have this table */
    uint64_t (*left_out)(const struct table *table, size_t row); /* a bit for each column */
    uint64_t summed; /* counters that are left out but count elsewhere, so their saturation shows */
};

struct table_schema {
    const char *prefix;
    const char *title;

    /* The first `key_count` labels identify a row, are on each of its series, and give its SNMP
     * index. The others appear on the info series alone. */
    const struct label *labels;
    unsigned label_count;
    unsigned key_count;

    /* The first label is no label: it stands between the prefix and the column's name. This is
     * for counters whose names only the driver knows. */
    bool named_by_first_label;

    const struct column *columns;
    unsigned column_count;
    uint64_t unused_columns; /* where two tables share descriptors: those that this one never has */
    const struct abridgement *abridgement; /* or NULL */

    uint32_t snmp_table;   /* 0 if not served; without a key, its objects are scalars */
    const char *snmp_name; /* "Port" gives ibwPortTable, ibwPortState and so on */
    const char *snmp_row;  /* what a row is, for the MIB */
    bool snmp_is_long;     /* it has a row for each port of a fabric, and needs snmp.fabric-ports */
};

/* A table that the host and the fabric each have, with the same columns. */
struct table_pair {
    const struct table_schema *of_host; /* NULL if only the fabric has it */
    const struct table_schema *of_fabric;
};

/* Of its name without a counter's _total. */
static inline size_t column_stem_length(const struct column *column)
{
    return strlen(column->name) - (column->kind == METRIC_COUNTER ? strlen("_total") : 0);
}

/* The label's index, or -1. */
static inline int schema_find_label(const struct table_schema *schema, const char *name)
{
    for (unsigned i = 0; i < schema->label_count; i++)
        if (strcmp(schema->labels[i].name, name) == 0)
            return (int)i;
    return -1;
}
