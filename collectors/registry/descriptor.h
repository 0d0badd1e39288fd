/* How a table describes itself. Renderers know tables only through these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_COLUMNS = 64 };

enum metric_kind {
    METRIC_GAUGE,
    METRIC_COUNTER,
    METRIC_INFO,       /* always 1; carries the labels that are not part of the key */
    METRIC_SATURATION, /* holds no value: one series for each counter of the row at its ceiling */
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

    uint32_t snmp_column;  /* published, so never changed or reused; 0 if not served */
    uint32_t snmp_divisor; /* brings a gauge into 32 bits (0 means 1) */
};

struct label {
    const char *name;
    bool numeric; /* decimal digits: SNMP serves it as a number */
    uint32_t snmp_column;
};

struct table_schema {
    const char *prefix;
    const char *title;

    /* The first `key_count` labels identify a row, are on each of its series, and are its SNMP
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

    uint32_t snmp_table; /* 0 if not served */
};
