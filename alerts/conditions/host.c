#include "alerts/conditions/conditions.h"
#include "alerts/policy.h"
#include "collectors/base/link.h"
#include "collectors/base/parse.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"

bool port_is_missed(const struct place *port)
{
    return value_at(port, PORT_STATE) == LINK_DOWN && value_at(port, PORT_EXPECTED_UP);
}

static bool leads_to_lost_switch(const struct place *port)
{
    const struct topology_node *peer = NULL;
    uint64_t guid;

    if (parse_u64(label_at(port, PORT_LABEL_PEER_GUID), &guid))
        peer = topology_find_node(port->view->topology, guid);
    return peer && peer->is_published && peer->presence == NODE_IS_LOST;
}

static enum truth is_down(struct place *at)
{
    if (!has_value(at, PORT_STATE))
        return IS_UNKNOWN;
    if (port_is_missed(at))
        return leads_to_lost_switch(at) ? IS_COVERED : IS_TRUE;
    return value_at(at, PORT_STATE) == LINK_DOWN && view_lacks_baseline(at->view, &port_subject)
               ? IS_UNKNOWN
               : IS_FALSE;
}

static enum truth falls_short(struct place *at, enum host_column column)
{
    at->value = (double)value_at(at, column);
    if (has_value(at, HOST_EXPECTED_PORTS) && !has_value(at, column))
        return IS_UNKNOWN;
    return truth_of(at->value > 0);
}

static enum truth has_too_few_up(struct place *at)
{
    return falls_short(at, HOST_EXPECTED_PORTS_DOWN);
}

const struct condition port_down[] = {
    {&port_subject, "${link} is down", is_down, .names_switch = true,
     .switch_label = PORT_LABEL_PEER_GUID,
     .promql = "(" PORT_IS_MISSED ")\n"
               "* on (${on}) group_left (switch_guid) topk by (${on}) (1,\n"
               "  label_replace(${prefix}info, \"switch_guid\", \"$1\", \"peer_guid\", \"(.*)\"))\n"
               "unless on (switch_guid)\n"
               "  label_replace(infiniband_fabric_node_lost, \"switch_guid\", \"$1\", \"guid\", "
               "\"(.*)\")"},
    {&host_subject,
     "${host} lacks a link on ${value} of its ${number:expected_ports} expected ports",
     has_too_few_up, .reason = "count", .promql = "${prefix}expected_ports_down > 0"},
    {0},
};

static enum truth is_listed(struct place *at)
{
    return truth_of(value_at(at, 0));
}

static enum truth has_too_few(struct place *at)
{
    return falls_short(at, HOST_EXPECTED_PORTS_MISSING);
}

const struct condition adapter_missing[] = {
    {&missing_device_subject, "${host} has no adapter ${device}", is_listed,
     .promql = "${prefix}missing"},
    {&host_subject,
     "${host} lacks the adapter for ${value} of its ${number:expected_ports} expected ports",
     has_too_few, .reason = "count", .promql = "${prefix}expected_ports_missing > 0"},
    {0},
};

static bool is_below(const struct place *at, unsigned column, unsigned expected)
{
    return has_value(at, column) && value_at(at, column) < value_at(at, expected);
}

static bool hop_is_slow(const struct place *hop)
{
    return is_below(hop, PCIE_LANES, PCIE_EXPECTED_LANES) ||
           is_below(hop, PCIE_SPEED, PCIE_EXPECTED_SPEED);
}

/* The functions of one card share its links, so function 0 speaks for them if it is watched. */
static bool is_further_function(const struct place *at)
{
    struct place card;

    if (!view_find(at->view, &pcie_hop_schema, KEY(label_at(at, HOP_LABEL_DEVICE), "0"), 2, &card))
        return false;

    const char *address = label_at(&card, HOP_LABEL_ADDRESS);
    size_t function = strcspn(address, ".");
    for (struct place other = {at->view, at->table, 0, 0}; other.row < table_row_count(at->table);
         other.row++)
        if (strcmp(label_at(&other, HOP_LABEL_HOP), "0") == 0 &&
            strncmp(label_at(&other, HOP_LABEL_ADDRESS), address, function) == 0 &&
            strcmp(label_at(&other, HOP_LABEL_ADDRESS) + function, ".0") == 0)
            return other.row != card.row;
    return false;
}

static enum truth is_slow(struct place *at)
{
    if (!has_value(at, PCIE_LANES) && !has_value(at, PCIE_SPEED))
        return IS_UNKNOWN;
    return truth_of(hop_is_slow(at) && !is_further_function(at));
}

#define HOP_IS_SLOW                                                                                \
    "infiniband_pcie_hop_lanes < infiniband_pcie_hop_expected_lanes\n"                             \
    "  or infiniband_pcie_hop_speed_transfers_per_second\n"                                        \
    "  < infiniband_pcie_hop_expected_speed_transfers_per_second"

const struct condition pcie_degraded[] = {
    {&pcie_hop_subject,
     "${host} ${device} has PCIe x${number:lanes} at ${giga:speed_transfers_per_second} GT/s on "
     "${pci_address}, "
     "expected x${number:expected_lanes} at ${giga:expected_speed_transfers_per_second} GT/s",
     is_slow,
     .promql = "(" HOP_IS_SLOW ")\n"
               "unless on (job, instance, device) (\n"
               "  label_replace(${prefix}lanes{hop=\"0\", pci_address!~\".*[.]0\"},\n"
               "    \"pci_address\", \"$1.0\", \"pci_address\", \"(.*)[.].\")\n"
               "  and on (job, instance, pci_address) ${prefix}lanes{hop=\"0\"})"},
    {0},
};

static enum truth is_bottleneck(struct place *at)
{
    const char *const *device = KEY(label_at(at, 0));
    uint64_t fastest = 0;
    struct place part;

    if (!has_value(at, PCIE_BANDWIDTH))
        return IS_UNKNOWN;
    for (bool more = view_find(at->view, &pcie_hop_schema, device, 1, &part); more;
         more = place_next_alike(&part))
        if (hop_is_slow(&part))
            return IS_FALSE;
    for (bool more = view_find(at->view, &port_schema, device, 1, &part); more;
         more = place_next_alike(&part))
        fastest = MAX(fastest, value_at(&part, PORT_RATE));
    at->value = (double)fastest * 8 / 1e9;
    return truth_of(fastest > value_at(at, PCIE_BANDWIDTH));
}

const struct condition pcie_bottleneck[] = {
    {&pcie_subject,
     "${host} ${device} has a ${value} Gb/s port behind PCIe that carries "
     "${gbps:bandwidth_bytes_per_second} Gb/s",
     is_bottleneck,
     .promql = "(max by (${on}) (infiniband_port_rate_bytes_per_second)\n"
               "  > on (${on}) group_right () ${prefix}bandwidth_bytes_per_second) * 8 / 1e9\n"
               "unless on (${on}) (\n  " HOP_IS_SLOW ")"},
    {0},
};

static enum truth is_hot(struct place *at)
{
    int64_t now = (int64_t)value_at(at, TEMPERATURE_NOW);
    int64_t margin = (int64_t)limit_at(at, LIMIT_TEMPERATURE_MARGIN) * 1000;

    if (!has_value(at, TEMPERATURE_NOW))
        return IS_UNKNOWN;
    at->value = (double)now / 1000;
    return truth_of(
        (has_value(at, TEMPERATURE_MAX) && now >= (int64_t)value_at(at, TEMPERATURE_MAX)) ||
        (has_value(at, TEMPERATURE_CRITICAL) &&
         (double)now + (double)margin >= (double)(int64_t)value_at(at, TEMPERATURE_CRITICAL)));
}

const struct condition adapter_hot[] = {
    {&sensor_subject, "${host} ${device} is at ${value} C on sensor ${sensor}, near its limit",
     is_hot,
     .promql = "${prefix}celsius >= ${prefix}max_celsius\n"
               "or ${prefix}celsius >= ${prefix}critical_celsius - ${temperature-margin}"},
    {0},
};

static bool is_zero(const struct place *at, unsigned column)
{
    return has_value(at, column) && value_at(at, column) == 0;
}

static enum truth bond_is_down(struct place *at)
{
    if (is_zero(at, BOND_UP) || is_zero(at, BOND_MEMBERS_UP))
        return truth_of(value_at(at, BOND_MEMBERS) > 0);
    return has_value(at, BOND_UP) || has_value(at, BOND_MEMBERS_UP) ? IS_FALSE : IS_UNKNOWN;
}

static enum truth bond_is_degraded(struct place *at)
{
    if (bond_is_down(at) == IS_TRUE)
        return IS_FALSE;
    at->value = (double)value_at(at, BOND_MEMBERS_UP);
    return has_value(at, BOND_MEMBERS_UP) ? truth_of(is_below(at, BOND_MEMBERS_UP, BOND_MEMBERS))
                                          : IS_UNKNOWN;
}

#define BOND_IS_DOWN "${prefix}up == 0 or ${prefix}members_up == 0"

const struct condition bond_degraded[] = {
    {&bond_subject,
     "${host} ${bond} runs on ${value} of ${number:members} members, without ${list:members_down}",
     bond_is_degraded,
     .promql = "${prefix}members_up < ${prefix}members\nunless (" BOND_IS_DOWN ")"},
    {0},
};

const struct condition bond_down[] = {
    {&bond_subject, "${host} ${bond} is down", bond_is_down,
     .promql = "(" BOND_IS_DOWN ")\nand ${prefix}members > 0"},
    {0},
};

static enum truth differs(struct place *at, enum ipoib_column column, enum ipoib_column expected)
{
    if (!has_value(at, expected) || is_zero(at, IPOIB_ENABLED))
        return IS_FALSE;
    return has_value(at, column) ? truth_of(value_at(at, column) != value_at(at, expected))
                                 : IS_UNKNOWN;
}

static enum truth has_other_mode(struct place *at)
{
    return differs(at, IPOIB_CONNECTED_MODE, IPOIB_EXPECTED_CONNECTED_MODE);
}

static enum truth has_other_mtu(struct place *at)
{
    return differs(at, IPOIB_MTU, IPOIB_EXPECTED_MTU);
}

static enum truth wastes_connected_mode(struct place *at)
{
    return truth_of(value_at(at, IPOIB_CONNECTED_MODE) && has_value(at, IPOIB_MTU) &&
                    value_at(at, IPOIB_MTU) <= IPOIB_LARGEST_DATAGRAM_MTU &&
                    !has_value(at, IPOIB_EXPECTED_MTU) && !is_zero(at, IPOIB_ENABLED));
}

#define OTHER_MODE "${prefix}connected_mode != ${prefix}expected_connected_mode"
#define IF_SET_UP "\nunless ${prefix}enabled == 0"

const struct condition ipoib_misconfigured[] = {
    {&ipoib_subject, "${host} ${netdev} is in ${info:mode} mode, which is not the expected one",
     has_other_mode, .reason = "mode", .promql = OTHER_MODE IF_SET_UP},
    {&ipoib_subject,
     "${host} ${netdev} has MTU ${number:mtu_bytes}, expected ${number:expected_mtu_bytes}",
     has_other_mtu, .reason = "mtu",
     .promql = "${prefix}mtu_bytes != ${prefix}expected_mtu_bytes\nunless " OTHER_MODE IF_SET_UP},
    {&ipoib_subject, "${host} ${netdev} is in connected mode but left at MTU ${number:mtu_bytes}",
     wastes_connected_mode, .reason = "datagram_mtu",
     .promql = "${prefix}mtu_bytes <= 4092 and ${prefix}connected_mode == 1\n"
               "unless ${prefix}expected_mtu_bytes\nunless " OTHER_MODE IF_SET_UP},
    {0},
};
