/* Puts an alert into words. prometheus/annotation.c does the same with Prometheus's templates.
 *
 * A summary's placeholders are a label of the alert, a threshold by its setting's name, or:
 *
 *     host, name, link      this host; a node; both ends of a link
 *     subnet_name           from fabric.subnet-names, or else the ID
 *     value                 the condition's figure
 *     number:COLUMN         a value of the row; giga: in billions; gbps: bytes a second as Gb/s
 *     info:LABEL            a label of the row that the alert does not carry
 *     rate, expected_rate   "4X HDR (200 Gb/s)"
 *     saturated             the counters at their ceiling
 *     cabling_change        a port, with the far end that it should have and the one that it has
 *     stranded              how much a subnet without a master, or a lost switch, leaves stranded
 *     lost_routes           how many routes used a link that is down
 *     missing_pkey          that the port lacks an IPoIB interface's P_Key, if it does
 *     finding:NAME          where the phy collector has that finding on a link, and its figures
 *     list:NAME             the rows of a `summary_list`
 */
#pragma once

#include "alerts/rule.h"
#include "collectors/base/buf.h"

enum { MOST_LISTED = 8 };

#define LOST_ROUTES "; routes that used the link: "
#define MISSING_PKEY ", whose P_Key is missing from the port"

/* The rows of another table that belong to the alert, and have some value in a column. */
struct summary_list {
    const char *name;
    const struct table_schema *schema;
    unsigned column;
    uint64_t value;
    const char *label;       /* of those rows, which equals */
    const char *alert_label; /* this one */
    const char *item;        /* the label that names a row; "node" also gives its port */
    const char *lead;        /* stands before the first item */
};

/* The counts that `stranded` gives where they are not 0. */
struct stranded_count {
    const struct table_schema *schema;
    unsigned column;
    const char *lead;
    const char *singular;
    const char *plural;
};

/* Ended by one without a schema. */
extern const struct stranded_count stranded_counts[];

const struct summary_list *summary_list_find(const char *name);

void summary_write(const char *template, const struct place *at, struct buf *out);

/* "A is cabled to B", starting with that very end of the link. */
void summary_write_cabling(const struct place *at, struct buf *out);
