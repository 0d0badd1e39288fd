#include "collectors/mad/pma.h"

#include "collectors/mad/packet.h"

#include <infiniband/mad.h>

enum capability {
    ALWAYS = 0,
    HAS_EXTENDED = 0x0200,
    HAS_EXTENDED_WITHOUT_CASTS = 0x0400,
    HAS_TRANSMIT_WAIT = 0x1000,
    HAS_REED_SOLOMON = 0x4000,
    HAS_QP1_DROPPED = 0x8000,
    HAS_WIDE_ERRORS = 0x2 << 16, /* CapabilityMask2, which we put above the first mask */
    HAS_WIDE_TRAFFIC = HAS_EXTENDED | HAS_EXTENDED_WITHOUT_CASTS,
};

/* libibmad's IB_PC_QP1_DROP_F points at VL15Dropped. */
enum { QP1_DROPPED_OFFSET = 20 };

static const struct counter {
    enum MAD_FIELDS narrow; /* IB_NO_FIELD if PortCounters lacks it */
    enum MAD_FIELDS wide;
    enum capability wide_needs;
    enum capability needs;
} counters_of_pma[PORT_PMA_COUNTERS] = {
    /* clang-format off */
    [PORT_RECEIVE_BYTES] = {IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F, HAS_WIDE_TRAFFIC, ALWAYS},
    [PORT_TRANSMIT_BYTES] = {IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F, HAS_WIDE_TRAFFIC, ALWAYS},
    [PORT_RECEIVE_PACKETS] = {IB_PC_RCV_PKTS_F, IB_PC_EXT_RCV_PKTS_F, HAS_WIDE_TRAFFIC, ALWAYS},
    [PORT_TRANSMIT_PACKETS] = {IB_PC_XMT_PKTS_F, IB_PC_EXT_XMT_PKTS_F, HAS_WIDE_TRAFFIC, ALWAYS},
    [PORT_UNICAST_RECEIVE_PACKETS] = {IB_NO_FIELD, IB_PC_EXT_RCV_UPKTS_F, HAS_EXTENDED, ALWAYS},
    [PORT_UNICAST_TRANSMIT_PACKETS] = {IB_NO_FIELD, IB_PC_EXT_XMT_UPKTS_F, HAS_EXTENDED, ALWAYS},
    [PORT_MULTICAST_RECEIVE_PACKETS] = {IB_NO_FIELD, IB_PC_EXT_RCV_MPKTS_F, HAS_EXTENDED, ALWAYS},
    [PORT_MULTICAST_TRANSMIT_PACKETS] = {IB_NO_FIELD, IB_PC_EXT_XMT_MPKTS_F, HAS_EXTENDED, ALWAYS},
#define ERROR_COUNTER(field, needs) {IB_PC_##field##_F, IB_PC_EXT_##field##_F, HAS_WIDE_ERRORS, needs}
    [PORT_SYMBOL_ERRORS] = ERROR_COUNTER(ERR_SYM, ALWAYS),
    [PORT_LINK_ERROR_RECOVERIES] = ERROR_COUNTER(LINK_RECOVERS, ALWAYS),
    [PORT_LINK_DOWNED] = ERROR_COUNTER(LINK_DOWNED, ALWAYS),
    [PORT_RECEIVE_ERRORS] = ERROR_COUNTER(ERR_RCV, ALWAYS),
    [PORT_RECEIVE_REMOTE_PHYSICAL_ERRORS] = ERROR_COUNTER(ERR_PHYSRCV, ALWAYS),
    [PORT_RECEIVE_SWITCH_RELAY_ERRORS] = ERROR_COUNTER(ERR_SWITCH_REL, ALWAYS),
    [PORT_TRANSMIT_DISCARDS] = ERROR_COUNTER(XMT_DISCARDS, ALWAYS),
    [PORT_TRANSMIT_CONSTRAINT_ERRORS] = ERROR_COUNTER(ERR_XMTCONSTR, ALWAYS),
    [PORT_RECEIVE_CONSTRAINT_ERRORS] = ERROR_COUNTER(ERR_RCVCONSTR, ALWAYS),
    [PORT_LOCAL_LINK_INTEGRITY_ERRORS] = ERROR_COUNTER(ERR_LOCALINTEG, ALWAYS),
    [PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = ERROR_COUNTER(ERR_EXCESS_OVR, ALWAYS),
    [PORT_VL15_DROPPED] = ERROR_COUNTER(VL15_DROPPED, ALWAYS),
    [PORT_TRANSMIT_WAIT] = ERROR_COUNTER(XMT_WAIT, HAS_TRANSMIT_WAIT),
    [PORT_QP1_DROPPED] = ERROR_COUNTER(QP1_DROP, HAS_QP1_DROPPED),
    /* clang-format on */
};

struct pma_abilities pma_abilities(const uint8_t *data)
{
    struct pma_abilities abilities = {0};
    uint32_t has = 0;

    if (data)
        has = packet_field(data, IB_CPI_CAPMASK_F) | packet_field(data, IB_CPI_CAPMASK2_F) << 16;
    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++) {
        const struct counter *counter = &counters_of_pma[i];

        if (counter->needs && !(has & counter->needs))
            continue;
        if (counter->narrow != IB_NO_FIELD)
            abilities.narrow |= BIT(i);
        if (has & counter->wide_needs)
            abilities.wide |= BIT(i);
    }
    abilities.reed_solomon = has & HAS_REED_SOLOMON;
    return abilities;
}

void pma_decode_narrow(const uint8_t *data, uint32_t wanted, struct pma_counters *counters)
{
    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++) {
        if (!(wanted & BIT(i)))
            continue;
        if (i == PORT_QP1_DROPPED)
            counters->values[i] =
                (unsigned)data[QP1_DROPPED_OFFSET] << 8 | data[QP1_DROPPED_OFFSET + 1];
        else
            counters->values[i] = packet_field(data, counters_of_pma[i].narrow);
    }
    counters->present |= wanted;
}

void pma_decode_wide(const uint8_t *data, uint32_t wanted, struct pma_counters *counters)
{
    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++)
        if (wanted & BIT(i))
            counters->values[i] = packet_field64(data, counters_of_pma[i].wide);
    counters->present |= wanted;
    counters->wide |= wanted;
}

void pma_decode_details(const uint8_t *data, uint64_t columns, struct pma_counters *counters)
{
    int field = columns == PMA_RECEIVE_DETAILS ? IB_PC_RCV_LOCAL_PHY_ERR_F : IB_PC_XMT_INACT_DISC_F;

    for (unsigned i = PORT_PMA_COUNTERS; i < PORT_ALL_PMA_COUNTERS; i++)
        if (columns & BIT(i))
            counters->values[i] = packet_field(data, field++);
    counters->present |= columns;
}

/* Stops at the ceiling of one lane, so that a saturated lane shows as a saturated counter. */
static uint64_t sum_of_lanes(const uint8_t *data, int first_field)
{
    uint64_t sum = 0;

    for (int lane = 0; lane < 12; lane++)
        sum += packet_field(data, first_field + lane);
    return MIN(sum, UINT32_MAX);
}

void pma_decode_fec(const uint8_t *data, enum fec_mode mode, struct pma_counters *counters)
{
    uint64_t *values = counters->values;

    counters->present |= BIT(PORT_FEC_CORRECTED_BLOCKS) | BIT(PORT_FEC_UNCORRECTABLE_BLOCKS);
    if (mode == FEC_REED_SOLOMON) {
        values[PORT_FEC_CORRECTED_BLOCKS] = packet_field(data, IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F);
        values[PORT_FEC_UNCORRECTABLE_BLOCKS] =
            packet_field(data, IB_PESC_PORT_FEC_UNCORR_BLOCK_CTR_F);
        values[PORT_FEC_CORRECTED_SYMBOLS] = packet_field(data, IB_PESC_PORT_FEC_CORR_SYMBOL_CTR_F);
        counters->present |= BIT(PORT_FEC_CORRECTED_SYMBOLS);
        return;
    }
    values[PORT_FEC_CORRECTED_BLOCKS] = sum_of_lanes(data, IB_PESC_FEC_CORR_BLOCK_CTR_LANE0_F);
    values[PORT_FEC_UNCORRECTABLE_BLOCKS] =
        sum_of_lanes(data, IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE0_F);
}

uint32_t pma_selection(uint64_t columns)
{
    static const enum port_column by_select_bit[] = {
        PORT_SYMBOL_ERRORS,
        PORT_LINK_ERROR_RECOVERIES,
        PORT_LINK_DOWNED,
        PORT_RECEIVE_ERRORS,
        PORT_RECEIVE_REMOTE_PHYSICAL_ERRORS,
        PORT_RECEIVE_SWITCH_RELAY_ERRORS,
        PORT_TRANSMIT_DISCARDS,
        PORT_TRANSMIT_CONSTRAINT_ERRORS,
        PORT_RECEIVE_CONSTRAINT_ERRORS,
        PORT_LOCAL_LINK_INTEGRITY_ERRORS,
        PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS,
        PORT_VL15_DROPPED,
        PORT_TRANSMIT_BYTES,
        PORT_RECEIVE_BYTES,
        PORT_TRANSMIT_PACKETS,
        PORT_RECEIVE_PACKETS,
        PORT_TRANSMIT_WAIT,
        PORT_QP1_DROPPED,
    };
    uint32_t selection = 0;

    for (size_t bit = 0; bit < COUNT_OF(by_select_bit); bit++)
        if (columns & BIT(by_select_bit[bit]))
            selection |= BIT(bit);
    return selection;
}

void pma_fill_row(const struct pma_counters *counters, struct row row)
{
    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++)
        if (counters->present & BIT(i))
            row_set_register(row, i, counters->values[i], counters->wide & BIT(i));
}
