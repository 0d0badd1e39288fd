/* Every table that ibwatch publishes. A metric's name, help and OID stand once, in this folder. */
#pragma once

#include "collectors/base/macros.h"
#include "collectors/registry/descriptor.h"

/* In the order they are shown, ended by NULL. */
extern const struct table_schema *const all_schemas[];

/* Shorthand for the definitions. */
#define LABELS(array, keys) .labels = (array), .label_count = COUNT_OF(array), .key_count = (keys)
#define COLUMNS(array) .columns = (array), .column_count = COUNT_OF(array)
#define GAUGE(ending, text) .name = (ending), .help = (text), .kind = METRIC_GAUGE
#define COUNTER(ending, text) .name = (ending "_total"), .help = (text), .kind = METRIC_COUNTER
#define INFO(text) .name = "info", .help = (text), .kind = METRIC_INFO
#define SNMP(column, form) .snmp_column = (column), .snmp_form = FORM_##form
#define SNMP_LABEL(column, text) .snmp_column = (column), .help = (text)
#define SNMP_TABLE(number, name, row) .snmp_table = (number), .snmp_name = (name), .snmp_row = (row)
