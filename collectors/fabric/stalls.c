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

static bool is_at_ceiling(const struct counter_reading *reading, enum port_column column)
{
    return !(counter_masks(reading)->wide & BIT(column)) &&
           counter_value(reading, column) >= end_schema.columns[column].ceiling;
}

/* The share of the link's capacity that a counter has counted, with each count worth `bytes`. */
static bool share_counted(const struct topology_port *port, enum port_column column, unsigned bytes,
                          double *ratio)
{
    double per_second;

    if (!port->counters_are_current || !counter_rate(port->counters, BIT(column), &per_second) ||
        is_at_ceiling(port->counters, column))
        return false;

    uint64_t rate = link_mode_rate(port->link.active);
    *ratio = rate ? MIN(per_second * bytes / (double)rate, 1) : 0;
    return rate != 0;
}

bool port_stalled_ratio(const struct topology_port *port, double *ratio)
{
    for (size_t i = 0; i < COUNT_OF(ticks); i++)
        if (ticks[i].device_id == port->node->info.device_id)
            return share_counted(
                port, PORT_TRANSMIT_WAIT,
                ticks[i].bytes * (ticks[i].is_for_each_lane ? port->link.active.lanes : 1U), ratio);
    return false;
}

bool port_least_stalled_ratio(const struct topology_port *port, double *ratio)
{
    return port_is_on_switch(port) ? port_stalled_ratio(port, ratio)
                                   : share_counted(port, PORT_TRANSMIT_WAIT, 1, ratio);
}

bool port_has_not_waited(const struct topology_port *port)
{
    double ratio;

    return share_counted(port, PORT_TRANSMIT_WAIT, 1, &ratio) && ratio == 0;
}

bool port_sending_ratio(const struct topology_port *port, double *ratio)
{
    return share_counted(port, PORT_TRANSMIT_BYTES, end_schema.columns[PORT_TRANSMIT_BYTES].scale,
                         ratio);
}
