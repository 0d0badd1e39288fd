#include "collectors/host/ethtool_names.h"

#include "collectors/base/text.h"
#include "collectors/schema/network.h"

#include <assert.h>
#include <ctype.h>

enum { MAX_SPELLINGS = 6 };

typedef const char *const spellings[MAX_SPELLINGS];

/* In the order mlx5, bnxt_en, ice, i40e, mlx4 and others, for those that have the counter.
 * Where a driver has two of the names, the earlier is the port's own. */
static spellings port_names[] = {
    [ETHERNET_RECEIVE_PAUSE_FRAMES] = {"rx_pause_ctrl_phy", "rx_pause_frames", "link_xoff_rx.nic",
                                       "port.link_xoff_rx", "rx_pause", "rx_flow_control_xoff"},
    [ETHERNET_TRANSMIT_PAUSE_FRAMES] = {"tx_pause_ctrl_phy", "tx_pause_frames", "link_xoff_tx.nic",
                                        "port.link_xoff_tx", "tx_pause", "tx_flow_control_xoff"},
    [ETHERNET_CRC_ERRORS] = {"rx_crc_errors_phy", "rx_fcs_err_frames", "rx_crc_errors.nic",
                             "port.rx_crc_errors", "rx_crc_errors"},
    [ETHERNET_SYMBOL_ERRORS] = {"rx_symbol_err_phy", "illegal_bytes.nic", "port.illegal_bytes"},
    [ETHERNET_PCS_SYMBOL_ERRORS] = {"rx_pcs_symbol_err_phy", "rx_pcs_symbol_err"},
    [ETHERNET_FEC_CORRECTIONS] = {"rx_corrected_bits_phy", "rx_corrected_bits"},
    [ETHERNET_FEC_CORRECTED_BLOCKS] = {"rx_fec_corrected_blocks"},
    [ETHERNET_FEC_UNCORRECTABLE_BLOCKS] = {"rx_fec_uncorrectable_blocks"},
    [ETHERNET_RECEIVE_DISCARDS] = {"rx_discards_phy", "rx_stat_discard", "rx_dropped.nic",
                                   "port.rx_discards", "port.rx_dropped", "rx_missed_errors"},
    [ETHERNET_TRANSMIT_DISCARDS] = {"tx_discards_phy", "tx_stat_discard",
                                    "tx_dropped_link_down.nic", "port.tx_dropped_link_down"},
    [ETHERNET_LINK_DOWNED] = {"link_down_events_phy", "link_down_events"},
};

/* # stands for the priority. */
static spellings priority_names[] = {
    [PRIORITY_RECEIVE_PAUSE_FRAMES] = {"rx_prio#_pause", "rx_pfc_ena_frames_pri#",
                                       "rx_priority_#_xoff.nic", "port.rx_priority_#_xoff_rx",
                                       "rx_pause_prio_#"},
    [PRIORITY_TRANSMIT_PAUSE_FRAMES] = {"tx_prio#_pause", "tx_pfc_ena_frames_pri#",
                                        "tx_priority_#_xoff.nic", "port.tx_priority_#_xoff_tx",
                                        "tx_pause_prio_#"},
    [PRIORITY_RECEIVE_PAUSE_TIME] = {"rx_prio#_pause_duration"},
    [PRIORITY_TRANSMIT_PAUSE_TIME] = {"tx_prio#_pause_duration"},
    [PRIORITY_RECEIVE_DISCARDS] = {"rx_prio#_discards", "rx_prio#_buf_discard"},
    [PRIORITY_ECN_MARKED] = {"rx_prio#_marked"},
};

static_assert(COUNT_OF(port_names) <= ETHTOOL_MAX_COLUMNS, "room for every column");

/* The group of counters that `name` belongs to, if it fits the pattern. */
static struct ethtool_group *match(struct ethtool_counters *counters, const char *pattern,
                                   const char *name)
{
    struct ethtool_group *group = &counters->port;

    for (; *pattern; pattern++, name++) {
        if (*pattern == '#' && *name >= '0' && *name < '0' + ETHERNET_PRIORITIES)
            group = &counters->priorities[*name - '0'];
        else if (*pattern != *name || *pattern == '#')
            return NULL;
    }
    return *name ? NULL : group;
}

static void search(struct ethtool_counters *counters, spellings *table, size_t columns,
                   const char *name, uint64_t value)
{
    for (size_t column = 0; column < columns; column++) {
        for (unsigned rank = 1; rank <= MAX_SPELLINGS && table[column][rank - 1]; rank++) {
            struct ethtool_group *group = match(counters, table[column][rank - 1], name);

            if (group && (!group->ranks[column] || rank < group->ranks[column])) {
                group->values[column] = value;
                group->ranks[column] = (uint8_t)rank;
            }
        }
    }
}

void ethtool_counters_add(void *counters, const char *name, uint64_t value)
{
    /* Most statistics are for one queue, like rx17_packets, and there can be thousands. */
    if (name[0] && name[1] && isdigit((unsigned char)name[2]))
        return;
    search(counters, port_names, COUNT_OF(port_names), name, value);
    search(counters, priority_names, COUNT_OF(priority_names), name, value);
}

static void fill_row(const struct ethtool_group *group, struct row row)
{
    for (unsigned column = 0; column < ETHTOOL_MAX_COLUMNS; column++)
        if (group->ranks[column])
            row_set(row, column, group->values[column]);
}

void ethtool_counters_publish(const struct ethtool_counters *counters, struct row row,
                              const char *const *key, struct snapshot *out)
{
    fill_row(&counters->port, row);
    for (unsigned i = 0; i < ETHERNET_PRIORITIES; i++)
        fill_row(&counters->priorities[i],
                 snapshot_add_row(out, &ethernet_priority_schema,
                                  KEY(key[0], key[1], key[2], text_of_number(i).text)));
}
