#include "collectors/schema/fabric.h"
#include "alerts/conditions/conditions.h"
#include "alerts/history.h"
#include "collectors/base/link.h"
#include "collectors/schema/port.h"
#include "collectors/schema/routes.h"

static bool is_missed_by_host(const struct place *end)
{
    struct place port;

    return view_find_label(end->view, &port_schema, PORT_LABEL_GUID,
                           label_at(end, END_LABEL_PORT_GUID), &port) &&
           port_is_missed(&port);
}

/* Unless a lost switch, a moved cable or the host's own alert says it better. */
static enum truth is_down(struct place *at, bool between_switches)
{
    const struct topology_port *port = port_at(at);
    struct place far;

    if (port_is_up(port) || port_side_a(port) != port ||
        between_switches !=
            (port->peer && port_is_on_switch(port) && port_is_on_switch(port->peer)) ||
        (port->is_recabled && !port->is_displaced))
        return IS_FALSE;
    if (port->sighting == PORT_UNSEEN)
        return IS_UNKNOWN;
    if (port->has_lost_switch)
        return IS_COVERED;
    return truth_of(!is_missed_by_host(at) &&
                    !(place_partner(at, &far) && is_missed_by_host(&far)));
}

static enum truth is_down_between_switches(struct place *at)
{
    return is_down(at, true);
}

static enum truth is_down_to_host(struct place *at)
{
    return is_down(at, false);
}

/* Side a is on an adapter only back to back, or when the adapter is displaced. */
#define BETWEEN_SWITCHES                                                                           \
    "(${prefix}info{side=\"a\", peer_kind=\"switch\"}\n"                                           \
    "  unless on (job, guid) infiniband_fabric_node_info{kind!=\"switch\"})"
#define IS_DOWN                                                                                    \
    "\nand on (${on}) (\n"                                                                         \
    "  ${prefix}state == 1 unless ${prefix}switch_lost\n"                                          \
    "  unless (${prefix}cabling_changed unless ${prefix}displaced))"

#define IS_COVERED_BY_SWITCH "\nand on (${on}) ${prefix}switch_lost"

const struct condition link_down[] = {
    {&cable_subject, "${link} is down${lost_routes}", is_down_between_switches,
     .severity = SEVERITY_CRITICAL, .reason = "switches", .promql = BETWEEN_SWITCHES IS_DOWN,
     .holding = BETWEEN_SWITCHES IS_COVERED_BY_SWITCH},
    {&cable_subject, "${link} is down", is_down_to_host, .reason = "host",
     .holding = "${prefix}info{side=\"a\"} unless " BETWEEN_SWITCHES IS_COVERED_BY_SWITCH,
     .promql = "${prefix}info{side=\"a\"} unless " BETWEEN_SWITCHES IS_DOWN "\n"
               "unless on (cable) (\n"
               "  ${prefix}info{port_guid!=\"\"} and on (port_guid) (\n"
               "    infiniband_port_info and on (job, instance, device, port) (\n"
               "      " PORT_IS_MISSED ")))"},
    {0},
};

static enum truth is_lost(struct place *at)
{
    if (value_at(at, NODE_LOST))
        return IS_TRUE;
    return has_value(at, NODE_RESPONSIVE) ? IS_FALSE : IS_UNKNOWN;
}

const struct condition switch_lost[] = {
    {&node_subject, "switch ${name} is lost, with all its links${stranded}", is_lost,
     .names_switch = true, .switch_label = NODE_LABEL_GUID,
     .promql = "label_replace(${prefix}lost, \"switch_guid\", \"$1\", \"guid\", \"(.*)\")"},
    {0},
};

/* A node without a link up is not asked; that is a fact of a lost switch, and of an adapter with a
 * link that was seen to be down. */
static enum truth unless_hidden(const struct place *at, bool holds)
{
    const struct topology_node *node = node_at(at);
    bool was_seen_down = false;

    if (has_value(at, NODE_RESPONSIVE))
        return truth_of(holds);
    if (node->info.type == NODE_SWITCH)
        return node->presence == NODE_IS_LOST ? IS_FALSE : IS_UNKNOWN;
    for (size_t i = 0; i < node->port_count; i++) {
        if (port_is_up(&node->ports[i]))
            return IS_UNKNOWN;
        was_seen_down |= node->ports[i].sighting != PORT_UNSEEN;
    }
    return was_seen_down ? IS_FALSE : IS_UNKNOWN;
}

static bool is_unrouted(const struct place *node)
{
    struct place routing;

    return view_find(node->view, &routing_schema, KEY(label_at(node, NODE_LABEL_GUID)), 1,
                     &routing) &&
           value_at(&routing, ROUTING_UNROUTED);
}

/* Without a master, it cannot be told whether a node would give its counters. A switch that dies
 * during a sweep makes its hosts look silent in that sweep. */
static enum truth is_silent(struct place *at)
{
    const struct topology_node *node = node_at(at);

    if (node->cut_off_by || (is_zero(at, NODE_RESPONSIVE) && is_unrouted(at)) ||
        (node->presence == NODE_OUT_OF_REACH && node->subnet && !node->subnet->is_managed))
        return IS_COVERED;
    return unless_hidden(at, !value_at(at, NODE_RESPONSIVE));
}

static enum truth has_silent_stranger(struct place *at)
{
    if (port_at(at)->peer)
        return has_value(at, PORT_STATE) ? IS_FALSE : IS_UNKNOWN;
    return value_at(at, PORT_PEER_UNRESPONSIVE) ? IS_TRUE : unless_far_end_unknown(at);
}

const struct condition node_unresponsive[] = {
    {&node_subject, "${name} has a link but does not answer", is_silent,
     .promql = "${prefix}responsive == 0\nunless on (job, guid) infiniband_fabric_routing_unrouted",
     .holding = "${prefix}responsive == 0"},
    {&cable_subject, "the node on ${link} has a link but has never answered", has_silent_stranger,
     .reason = "unknown",
     .promql = "${prefix}peer_unresponsive\nand on (${on}) ${prefix}info{peer_guid=\"\"}"},
    {0},
};

static enum truth shares_guid(struct place *at)
{
    return value_at(at, NODE_DUPLICATE_GUID) ? IS_TRUE : unless_hidden(at, false);
}

static enum truth shares_lid(struct place *at)
{
    return truth_of(value_at(at, NODE_DUPLICATE_LID));
}

const struct condition duplicate_address[] = {
    {&node_subject, "GUID ${guid} of ${name} is on the fabric twice; see ${list:twins}",
     shares_guid, .reason = "guid", .promql = "${prefix}duplicate_guid"},
    {&subnet_of_node_subject,
     "subnet ${subnet_name} has given out a LID twice, among ${list:lid_sharers}", shares_lid,
     .reason = "lid",
     .promql = "${prefix}duplicate_lid\n"
               "* on (job, instance, guid) group_left (subnet) topk by (${on}) (1, ${prefix}info)"},
    {0},
};

static enum truth by_masters(struct place *at, bool holds)
{
    at->value = (double)value_at(at, SUBNET_MASTERS);
    return has_value(at, SUBNET_MASTERS) ? truth_of(holds) : IS_UNKNOWN;
}

static enum truth has_no_master(struct place *at)
{
    return by_masters(at, value_at(at, SUBNET_MASTERS) == 0);
}

/* A port that never became Active has an alert of its own. */
static enum truth has_lost_its_master(struct place *at)
{
    struct place sm;

    if (!has_value(at, PORT_STATE))
        return IS_UNKNOWN;
    if (value_at(at, PORT_STATE) != LINK_ACTIVE ||
        !view_find(at->view, &sm_schema,
                   KEY(label_at(at, PORT_LABEL_DEVICE), label_at(at, PORT_LABEL_PORT)), 2, &sm))
        return view_is_failing(at->view, "sm") ? IS_UNKNOWN : IS_FALSE;
    return has_value(&sm, SM_UP) ? truth_of(!value_at(&sm, SM_UP)) : IS_UNKNOWN;
}

const struct condition no_master[] = {
    {&subnet_subject, "subnet ${subnet_name} has no master subnet manager${stranded}",
     has_no_master, .promql = "${prefix}master_sms == 0"},
    {&port_subject,
     "the subnet manager of ${host} ${device} port ${port} does not answer as the master",
     has_lost_its_master, DEFERS_ON(PORT_STATE),
     .promql = "infiniband_sm_up == 0 and ${prefix}state == 4"},
    {0},
};

static enum truth has_many_masters(struct place *at)
{
    return by_masters(at, value_at(at, SUBNET_MASTERS) > 1);
}

const struct condition multiple_masters[] = {
    {&subnet_subject,
     "subnet ${subnet_name} has ${value} master subnet managers, on ${list:masters}",
     has_many_masters, .promql = "${prefix}master_sms > 1"},
    {0},
};

static enum truth has_failed_over(struct place *at)
{
    return by_masters(at, history_count(at, TALLY_FAILOVERS) && value_at(at, SUBNET_MASTERS) > 0);
}

#define HAS_FAILED_OVER "increase(${prefix}master_changes_total[${failover-window}]) > 0"

const struct condition failover[] = {
    {&subnet_subject, "subnet ${subnet_name} has a new master subnet manager, on ${list:masters}",
     has_failed_over, .promql = HAS_FAILED_OVER "\nand ${prefix}master_sms > 0"},
    {0},
};

static enum truth has_no_standby(struct place *at)
{
    if (!has_value(at, SUBNET_STANDBYS))
        return IS_UNKNOWN;
    return by_masters(at, value_at(at, SUBNET_MASTERS) == 1 && !value_at(at, SUBNET_STANDBYS));
}

/* Right after a failover, that alert says it. */
static enum truth has_lost_its_standby(struct place *at)
{
    return value_at(at, SUBNET_STANDBY_KNOWN) && !history_count(at, TALLY_FAILOVERS)
               ? has_no_standby(at)
               : IS_FALSE;
}

#define HAS_NO_STANDBY "${prefix}standby_sms == 0 and ${prefix}master_sms == 1"

const struct condition no_standby[] = {
    {&subnet_subject,
     "subnet ${subnet_name} has lost its standby subnet manager; only ${list:masters} is left",
     has_lost_its_standby, .severity = SEVERITY_WARNING, .reason = "lost",
     .promql = HAS_NO_STANDBY "\nand ${prefix}standby_sm_known == 1\nunless " HAS_FAILED_OVER},
    {&subnet_subject,
     "subnet ${subnet_name} has no standby for the subnet manager on ${list:masters}",
     has_no_standby, .yields = true, .promql = HAS_NO_STANDBY},
    {0},
};
