#include "alerts/conditions/conditions.h"
#include "collectors/base/link.h"
#include "collectors/base/parse.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"

bool port_is_missed(const struct place *port)
{
    return value_at(port, PORT_STATE) == LINK_DOWN && value_at(port, PORT_EXPECTED_UP) &&
           !value_at(port, PORT_WRONG_LINK_LAYER) &&
           !port_is_down_with_link(port->table, port->row);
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

static enum truth is_isolated(struct place *at)
{
    if (value_at(at, HOST_PORTS_WITHOUT_LINK))
        return IS_TRUE;
    return view_is_failing(at->view, host_subject.collector) ? IS_UNKNOWN : IS_FALSE;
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
     has_too_few_up, .reason = "count", .promql = "${prefix}expected_ports_down > 0",
     .advice = "Find the ports that are down with ibstat, and reseat their cables. If fewer ports "
               "are in use now, change expect.ports."},
    {&host_subject, "${host} is not on its network: every port for it is down", is_isolated,
     .reason = "all", .severity = SEVERITY_WARNING, .promql = "${prefix}ports_without_link",
     .advice = "Check the cables, and that the far end has power. If these ports are not meant to "
               "be cabled, run ibwatch accept ${target}."},
    {0},
};

static bool is_missing(const struct place *device)
{
    return value_at(device, DEVICE_MISSING);
}

/* The functions of a card go together, and function 0 speaks for them. */
static enum truth is_gone(struct place *at)
{
    return truth_of(is_missing(at) && !follows_function_0(at, MISSING_LABEL_ADDRESS, is_missing));
}

static enum truth lacks_driver(struct place *at)
{
    return value_at(at, DEVICE_DRIVERLESS) ? is_gone(at) : IS_FALSE;
}

static enum truth has_too_few(struct place *at)
{
    return falls_short(at, HOST_EXPECTED_PORTS_MISSING);
}

#define IS_GONE                                                                                    \
    "${prefix}missing unless on (job, instance, device) (\n"                                       \
    "  label_replace(${prefix}missing{pci_address=~\".*[.][1-7]\"},\n"                             \
    "    \"pci_address\", \"$1.0\", \"pci_address\", \"(.*)[.].\")\n"                              \
    "  and on (job, instance, pci_address) ${prefix}missing)"

const struct condition adapter_missing[] = {
    {&missing_device_subject,
     "${host} has no adapter ${device}: the card is there, but its RDMA driver is not",
     lacks_driver, .reason = "driver", .promql = IS_GONE "\nand ${prefix}driverless",
     .advice = "Look in dmesg for why mlx5_core or mlx5_ib did not load, and load it again. If the "
               "card is meant to be unused, run ibwatch accept ${target}."},
    {&missing_device_subject, "${host} has no adapter ${device}", is_gone, .yields = true,
     .promql = IS_GONE},
    {&host_subject,
     "${host} lacks the adapter for ${value} of its ${number:expected_ports} expected ports",
     has_too_few, .reason = "count", .promql = "${prefix}expected_ports_missing > 0",
     .advice = "Look for the card in lspci and for driver errors in dmesg. Check with ibstat that "
               "no InfiniBand port has come back in Ethernet mode."},
    {0},
};

static enum truth is_in_wrong_mode(struct place *at)
{
    return has_value(at, PORT_STATE) ? truth_of(value_at(at, PORT_WRONG_LINK_LAYER)) : IS_UNKNOWN;
}

const struct condition wrong_link_layer[] = {
    {&port_subject,
     "${host} ${device} port ${port} is in ${info:link_layer} mode, expected "
     "${info:expected_link_layer}",
     is_in_wrong_mode, .promql = "${prefix}wrong_link_layer"},
    {0},
};
