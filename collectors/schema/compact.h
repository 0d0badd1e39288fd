/* What fabric.series=compact leaves of a link end's series, and what it puts in their place. */
#pragma once

#include "collectors/base/macros.h"
#include "collectors/schema/port.h"

/* The error counters that have no series of their own. The details of errors are left out, as the
 * totals include them. */
#define OTHER_ERRORS                                                                               \
    (BIT(PORT_LINK_ERROR_RECOVERIES) | BIT(PORT_RECEIVE_REMOTE_PHYSICAL_ERRORS) |                  \
     BIT(PORT_RECEIVE_SWITCH_RELAY_ERRORS) | BIT(PORT_TRANSMIT_CONSTRAINT_ERRORS) |                \
     BIT(PORT_RECEIVE_CONSTRAINT_ERRORS) | BIT(PORT_LOCAL_LINK_INTEGRITY_ERRORS) |                 \
     BIT(PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS) | BIT(PORT_VL15_DROPPED) | BIT(PORT_QP1_DROPPED) |  \
     BIT(PORT_FEC_UNCORRECTABLE_BLOCKS))

/* It has no key; the one column is a flag. */
extern const struct table_schema compact_schema;

/* Keyed by GUID, node and port; the one column is the sum of OTHER_ERRORS. */
extern const struct table_schema other_errors_schema;

extern const struct abridgement compact_ends;
