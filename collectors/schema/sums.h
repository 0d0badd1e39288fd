/* Figures of all the cables of a switch, which spare a query the series of every port. */
#pragma once

#include "collectors/registry/descriptor.h"

enum sum_column {
    SUM_TRANSMIT_BYTES,
    SUM_SYMBOL_ERRORS,
    SUM_RECEIVE_ERRORS,
    SUM_LINK_DOWNED,
    SUM_TRANSMIT_DISCARDS,
    SUM_OTHER_ERRORS,
    SUM_COUNTERS,

    SUM_FAULTY_PORTS = SUM_COUNTERS,
    SUM_PEAK_SENDING,
    SUM_PEAK_STALLED,
    SUM_PEAK_WAITING,
    SUM_COLUMNS,
};

/* Keyed by GUID, node, subnet and shard. */
extern const struct table_schema sum_schema;
