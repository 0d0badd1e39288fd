/* The attributes of a performance management agent (PMA). */
#pragma once

#include "collectors/registry/table.h"
#include "collectors/schema/port.h"

enum pma_attribute {
    PMA_CLASS_PORT_INFO = 0x0001,
    PMA_PORT_COUNTERS = 0x0012,
    PMA_PORT_COUNTERS_EXTENDED = 0x001d,
};

/* Which counters an agent has in each attribute, as a bit for each enum port_column. */
struct pma_abilities {
    uint32_t narrow;
    uint32_t wide;
};

struct pma_counters {
    uint32_t present;
    uint32_t wide;
    uint64_t values[PORT_PMA_COUNTERS];
};

/* From ClassPortInfo; NULL gives what every agent has. */
struct pma_abilities pma_abilities(const uint8_t *data);

/* Each stores the `wanted` counters, which must be among those that the attribute has. */
void pma_decode_narrow(const uint8_t *data, uint32_t wanted, struct pma_counters *counters);
void pma_decode_wide(const uint8_t *data, uint32_t wanted, struct pma_counters *counters);

void pma_fill_row(const struct pma_counters *counters, struct row row);
