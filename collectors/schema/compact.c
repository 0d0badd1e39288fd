#include "collectors/schema/compact.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column compact_columns[] = {
    {GAUGE("series_compact", "1 while fabric.series is compact, so that most counters of a link end have no series.")},
};

static const struct column other_errors_columns[] = {
    {COUNTER("other_errors", "The sum of the error counters that have no series of their own.")},
};
/* clang-format on */

const struct table_schema compact_schema = {
    .prefix = "ibwatch_fabric_",
    .title = "The choice of series",
    COLUMNS(compact_columns),
};

static const struct label end_labels[] = {{.name = "guid", .is_guid = true},
                                          {.name = "node", .unindexed = true},
                                          {.name = "port", .numeric = true}};

const struct table_schema other_errors_schema = {
    .prefix = "infiniband_fabric_port_",
    .title = "A fabric's ports: only with fabric.series=compact",
    LABELS(end_labels, 3),
    COLUMNS(other_errors_columns),
};

/* Whether an error counter has a series never depends on its value: a series that appeared with
 * the first error would hide that error from rate(). */
static uint64_t left_out(const struct table *ends, size_t row)
{
    const uint64_t counters = BIT(PORT_ALL_PMA_COUNTERS) - 1;
    const uint64_t kept = BIT(PORT_TRANSMIT_BYTES) | BIT(PORT_TRANSMIT_WAIT) |
                          BIT(PORT_SYMBOL_ERRORS) | BIT(PORT_RECEIVE_ERRORS) |
                          BIT(PORT_LINK_DOWNED) | BIT(PORT_TRANSMIT_DISCARDS);
    uint64_t columns = (counters & ~kept) | BIT(PORT_CLEARS) | BIT(PORT_DISCONTINUITY);

    if (table_present(ends, row) & BIT(PORT_STALLED))
        columns |= BIT(PORT_TRANSMIT_WAIT);
    if (table_value(ends, row, PORT_STATE) == LINK_ACTIVE)
        columns |= BIT(PORT_PHYSICAL_STATE);
    /* The summaries of the alerts on a link's rate need these two. */
    if (table_value(ends, row, PORT_RATE) == table_value(ends, row, PORT_EXPECTED_RATE))
        columns |= BIT(PORT_EXPECTED_RATE) |
                   (table_value(ends, row, PORT_UNDERUSED) ? 0 : BIT(PORT_LANES));
    return columns;
}

const struct abridgement compact_ends = {&compact_schema, left_out, OTHER_ERRORS};
