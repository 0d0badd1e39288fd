#include "collectors/fabric/stalls.h"

#include "collectors/schema/port.h"

/* What one tick of PortXmitWait could have carried, by ibdiagnet's manual. It is not known for
 * adapters. */
static const struct {
    uint16_t device_id;
    uint8_t bytes;
    bool is_for_each_lane;
} ticks[] = {
    {0xc738, 32, true}, {0xcb20, 32, true}, {0xcf08, 32, true}, /* SwitchX, Switch-IB and -IB 2 */
    {0xd2f0, 8, false}, {0xd2f2, 8, false}, {0xd2f4, 8, false}, /* Quantum, -2 and -3 */
};

static bool is_at_ceiling(const struct counter_reading *reading)
{
    return !(counter_masks(reading)->wide & BIT(PORT_TRANSMIT_WAIT)) &&
           counter_value(reading, PORT_TRANSMIT_WAIT) >=
               end_schema.columns[PORT_TRANSMIT_WAIT].ceiling;
}

bool port_stalled_ratio(const struct topology_port *port, double *ratio)
{
    const struct link_mode mode = port->link.active;
    double per_second;

    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        if (ticks[i].device_id != port->node->info.device_id || !port->counters_are_current ||
            !link_mode_rate(mode) ||
            !counter_rate(port->counters, BIT(PORT_TRANSMIT_WAIT), &per_second) ||
            is_at_ceiling(port->counters))
            continue;

        double lost = per_second * ticks[i].bytes * (ticks[i].is_for_each_lane ? mode.lanes : 1);
        *ratio = MIN(lost / (double)link_mode_rate(mode), 1);
        return true;
    }
    return false;
}
