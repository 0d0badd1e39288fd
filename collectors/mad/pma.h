/* The attributes of a performance management agent (PMA). */
#pragma once

#include "collectors/mad/packet.h"
#include "collectors/mad/smp.h"
#include "collectors/registry/table.h"
#include "collectors/schema/port.h"

enum pma_attribute {
    PMA_CLASS_PORT_INFO = 0x0001,
    PMA_PORT_COUNTERS = 0x0012,
    PMA_RECEIVE_ERROR_DETAILS = 0x0015,
    PMA_DISCARD_DETAILS = 0x0016,
    PMA_PORT_COUNTERS_EXTENDED = 0x001d,
    PMA_EXTENDED_SPEEDS_COUNTERS = 0x001f,
};

/* The payload selects the port, and lasts to the end of the block. */
#define PMA_QUESTION(what, port, ...)                                                              \
    QUESTION(what, 0, .payload = (const uint8_t[]){0, (uint8_t)(port)}, .payload_length = 2,       \
             __VA_ARGS__)

/* Which counters a PMA has in each attribute, as a bit for each enum port_column. */
struct pma_abilities {
    uint32_t narrow;
    uint32_t wide;
    bool reed_solomon;
};

struct pma_counters {
    uint64_t present;
    uint64_t wide;
    uint64_t values[PORT_ALL_PMA_COUNTERS];
};

/* From ClassPortInfo; NULL gives what every PMA has. */
struct pma_abilities pma_abilities(const uint8_t *data);

/* Each stores the `wanted` counters, which must be among those that the attribute has. */
void pma_decode_narrow(const uint8_t *data, uint32_t wanted, struct pma_counters *counters);
void pma_decode_wide(const uint8_t *data, uint32_t wanted, struct pma_counters *counters);

#define PMA_TOTALS (BIT(PORT_PMA_COUNTERS) - 1)
#define PMA_RETRAININGS (BIT(PORT_LINK_DOWNED) | BIT(PORT_LINK_ERROR_RECOVERIES))

/* The columns of the optional attributes. */
#define PMA_RECEIVE_DETAILS (BIT(PORT_TRANSMIT_INACTIVE_DISCARDS) - BIT(PORT_PMA_COUNTERS))
#define PMA_DISCARDS_DETAILS (BIT(PORT_FEC_CORRECTED_BLOCKS) - BIT(PORT_TRANSMIT_INACTIVE_DISCARDS))
#define PMA_FEC_COUNTERS (BIT(PORT_ALL_PMA_COUNTERS) - BIT(PORT_FEC_CORRECTED_BLOCKS))

/* `columns` is one of the two sets of details. */
void pma_decode_details(const uint8_t *data, uint64_t columns, struct pma_counters *counters);

/* The reply does not say which layout it has; the port's FEC mode does. */
void pma_decode_fec(const uint8_t *data, enum fec_mode mode, struct pma_counters *counters);

/* What a mad_question takes to clear these counters of PortCounters. */
uint32_t pma_selection(uint64_t columns);

void pma_fill_row(const struct pma_counters *counters, struct row row);
