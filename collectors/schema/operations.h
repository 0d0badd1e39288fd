/* What the operator has silenced or repaired. Each table has one column. */
#pragma once

#include "collectors/registry/descriptor.h"

enum { MOST_SILENCE_LABELS = 4 };

/* Keyed as the table of such things is, and then by the alert, which is empty for all alerts. */
extern const struct table_schema host_silence_schema, device_silence_schema, port_silence_schema,
    node_silence_schema, end_silence_schema, subnet_silence_schema;

/* Keyed as the host's ports and the fabric's ends are. */
extern const struct table_schema port_repair_schema, end_repair_schema;
