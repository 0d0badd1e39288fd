#include "collectors/schema/sums.h"

#include "collectors/schema/schema.h"

/* clang-format off */
#define SUM(column, ending, what) \
    {COUNTER(ending, what ", on the switch's ports and its adapters' ports, since ibwatch started."), .snmp_column = (column)}

static const struct column sum_columns[] = {
    [SUM_TRANSMIT_BYTES] = SUM(5, "transmit_bytes", "Data sent"),
    [SUM_SYMBOL_ERRORS] = SUM(6, "symbol_errors", "Symbol errors"),
    [SUM_RECEIVE_ERRORS] = SUM(7, "receive_errors", "Packets received with an error"),
    [SUM_LINK_DOWNED] = SUM(8, "link_downed", "Times a port saw its link go down"),
    [SUM_TRANSMIT_DISCARDS] = SUM(9, "transmit_discards", "Packets dropped instead of sent"),
    [SUM_OTHER_ERRORS] = SUM(10, "other_errors", "Errors of all other kinds"),
    [SUM_FAULTY_PORTS] = {
        GAUGE("faulty_ports", "Ports of the switch and of its adapters that are not Active, are slow, or are cabled "
                              "elsewhere."),
        .snmp_column = 11},
    [SUM_PEAK_SENDING] = {
        GAUGE("peak_sending_ratio", "The highest share of a link's capacity that a port of the switch or of its "
                                    "adapters used between the last two sweeps."),
        .decimals = 4, SNMP(12, PER_TEN_THOUSAND)},
    [SUM_PEAK_STALLED] = {
        GAUGE("peak_stalled_ratio", "The highest stalled share among the switch's ports."),
        .decimals = 4, SNMP(13, PER_TEN_THOUSAND)},
    [SUM_PEAK_WAITING] = {
        GAUGE("peak_wait_ticks_per_second", "The most waiting between the last two sweeps, among the ports of the "
                                            "switch and of its adapters that have no stalled share.")},
};

static const struct label sum_labels[] = {
    {.name = "guid", .is_guid = true, SNMP_LABEL(1, "The switch's GUID.")},
    {.name = "node", .unindexed = true, SNMP_LABEL(2, "The switch's name from the name map, or else its description.")},
    {.name = "subnet", .unindexed = true, SNMP_LABEL(3, "The subnet's ID: its lowest switch GUID when it was first seen.")},
    {.name = "shard", .unindexed = true, SNMP_LABEL(4, "The fabric.shard whose cables are counted, if there are several.")},
};
/* clang-format on */

const struct table_schema sum_schema = {
    .prefix = "infiniband_fabric_switch_",
    .title = "A fabric's switches: sums over their cables",
    LABELS(sum_labels, 4),
    COLUMNS(sum_columns),
    SNMP_TABLE(49, "FabricSwitch",
               "The sums over a switch's ports, and the adapters' ports that are cabled to them."),
};
