#include "collectors/schema/network.h"
#include "alerts/conditions/conditions.h"
#include "collectors/schema/port.h"

static enum truth bond_is_down(struct place *at)
{
    if (is_zero(at, BOND_UP) || is_zero(at, BOND_MEMBERS_UP))
        return truth_of(value_at(at, BOND_MEMBERS) > 0);
    return has_value(at, BOND_UP) || has_value(at, BOND_MEMBERS_UP) ? IS_FALSE : IS_UNKNOWN;
}

static enum truth bond_is_stuck(struct place *at)
{
    return has_value(at, BOND_MEMBERS_UP) ? truth_of(value_at(at, BOND_STUCK)) : IS_UNKNOWN;
}

#define BOND_IS_DOWN "${prefix}up == 0 or ${prefix}members_up == 0"

const struct condition bond_down[] = {
    {&bond_subject, "${host} ${bond} is down", bond_is_down,
     .promql = "(" BOND_IS_DOWN ")\nand ${prefix}members > 0"},
    {&bond_subject,
     "${host} ${bond} cannot fail over from its dead member ${list:members_down}, as miimon is 0",
     bond_is_stuck, .reason = "unmonitored", .yields = true, .promql = "${prefix}stuck",
     .advice = "Set miimon, to 100 for example, in the bond's configuration. Then check that "
               "member's cable."},
    {0},
};

static enum truth bond_lacks_members(struct place *at)
{
    if (bond_is_down(at) == IS_TRUE || value_at(at, BOND_STUCK))
        return IS_FALSE;
    at->value = (double)value_at(at, BOND_MEMBERS_UP);
    return has_value(at, BOND_MEMBERS_UP) ? truth_of(is_below(at, BOND_MEMBERS_UP, BOND_MEMBERS))
                                          : IS_UNKNOWN;
}

/* LACP drops a slow member from the aggregate, and the alert on missing members then names it. */
static enum truth member_is_slow(struct place *at)
{
    return truth_of(is_below(at, MEMBER_SPEED, MEMBER_EXPECTED_SPEED) && !is_zero(at, MEMBER_UP));
}

bool port_is_slow_member(const struct place *port)
{
    struct place member;

    return view_find_label(port->view, &bond_member_schema, MEMBER_LABEL_MEMBER,
                           label_at(port, PORT_LABEL_NETDEV), &member) &&
           is_below(&member, MEMBER_SPEED, MEMBER_EXPECTED_SPEED);
}

static enum truth member_has_address(struct place *at)
{
    return has_value(at, MEMBER_HAS_ADDRESS) ? truth_of(value_at(at, MEMBER_HAS_ADDRESS))
                                             : IS_UNKNOWN;
}

const struct condition bond_degraded[] = {
    {&bond_subject,
     "${host} ${bond} runs on ${value} of ${number:members} members, without ${list:members_down}",
     bond_lacks_members,
     .promql = "${prefix}members_up < ${prefix}members\n"
               "unless (" BOND_IS_DOWN " or ${prefix}stuck)"},
    {&bond_member_subject,
     "${host} ${bond} member ${member} runs at ${gbps:speed_bytes_per_second} Gb/s, expected "
     "${gbps:expected_speed_bytes_per_second} Gb/s",
     member_is_slow, .reason = "speed", .promql = MEMBER_IS_SLOW "\nunless ${prefix}up == 0",
     .advice = "Reseat both ends of that member's cable, then replace the cable. Check the speed "
               "of the switch's port."},
    {&bond_member_subject, "${host} ${bond} has an IP address left on its member ${member}",
     member_has_address, .reason = "address", .yields = true, .promql = "${prefix}has_address == 1",
     .advice = "Move the address to the bond. Traffic that is routed through a member does not "
               "fail over."},
    {0},
};

static bool lacks_carrier(const struct place *interface)
{
    return value_at(interface, IPOIB_ENABLED) && is_zero(interface, IPOIB_CARRIER);
}

static bool has_parent_without_carrier(const struct place *at)
{
    struct place parent;

    return view_find(at->view, &ipoib_schema, KEY(label_at(at, IPOIB_LABEL_PARENT)), 1, &parent) &&
           lacks_carrier(&parent);
}

/* No interface can join its group while the port, or the subnet manager, has an alert of its own.
 */
static enum truth interface_is_down(struct place *at)
{
    const char *const *key = KEY(label_at(at, IPOIB_LABEL_DEVICE), label_at(at, IPOIB_LABEL_PORT));
    struct place port;
    struct place sm;

    if (!lacks_carrier(at))
        return has_value(at, IPOIB_CARRIER) ? IS_FALSE : IS_UNKNOWN;
    if (!view_find(at->view, &port_schema, key, 2, &port) || !has_value(&port, PORT_STATE))
        return IS_UNKNOWN;
    if (value_at(&port, PORT_STATE) != LINK_ACTIVE || has_parent_without_carrier(at) ||
        (view_find(at->view, &sm_schema, key, 2, &sm) && is_zero(&sm, SM_UP)))
        return IS_COVERED;
    return IS_TRUE;
}

#define LACKS_CARRIER "${prefix}carrier == 0 and ${prefix}enabled == 1"

const struct condition ipoib_down[] = {
    {&ipoib_subject,
     "${host} ${netdev} has no carrier on an Active port: it cannot join the broadcast group of "
     "partition ${info:pkey}${missing_pkey}",
     interface_is_down,
     .promql = LACKS_CARRIER
     "\n"
     "and on (job, instance, device, port) (infiniband_port_state == 4 unless infiniband_sm_up == "
     "0)\n"
     "unless on (${on}) (${prefix}info and on (job, instance, parent) label_replace(\n"
     "  " LACKS_CARRIER ", \"parent\", \"$1\", \"netdev\", \"(.*)\"))"},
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

static enum truth has_small_buffers(struct place *at)
{
    uint64_t least =
        MIN(value_at(at, TCP_RECEIVE_BUFFER_MAX), value_at(at, TCP_TRANSMIT_BUFFER_MAX));

    if (!has_value(at, TCP_EXPECTED_BUFFER_MAX))
        return IS_FALSE;
    at->value = (double)least;
    return least ? truth_of(least < value_at(at, TCP_EXPECTED_BUFFER_MAX)) : IS_UNKNOWN;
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
    {&tcp_subject,
     "${host} limits TCP's buffers to ${value} bytes, expected at least "
     "${number:expected_buffer_max_bytes}",
     has_small_buffers, .reason = "tcp_buffer",
     .promql = "(${prefix}receive_buffer_max_bytes < ${prefix}transmit_buffer_max_bytes\n"
               "  or ${prefix}transmit_buffer_max_bytes) < ${prefix}expected_buffer_max_bytes",
     .advice = "Raise net.core.rmem_max and net.core.wmem_max with sysctl, and keep them in "
               "/etc/sysctl.d."},
    {0},
};
