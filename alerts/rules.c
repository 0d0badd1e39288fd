#include "alerts/conditions/conditions.h"
#include "collectors/base/clock.h"
#include "collectors/base/text.h"

#include <strings.h>

#define CRITICAL SEVERITY_CRITICAL
#define WARNING SEVERITY_WARNING
#define INFO SEVERITY_INFO

/* clang-format off */
const struct rule all_rules[RULE_COUNT] = {
    {"PortDown", 30 * SECOND_MS, port_down, CRITICAL,
     .meaning = "A host's port that was up, or is expected, is down, or the host has no link at all.",
     .advice = "Reseat the cable and check the far end. If it was removed on purpose, run ibwatch accept ${target}."},
    {"AdapterMissing", 30 * SECOND_MS, adapter_missing, CRITICAL,
     .meaning = "An adapter that had a port up, or is expected, is gone, or a card has no driver.",
     .advice = "Look for the card in lspci and for driver errors in dmesg. If it was removed, run ibwatch accept ${target}."},
    {"WrongLinkLayer", 30 * SECOND_MS, wrong_link_layer, CRITICAL, .needs_baseline = true,
     .meaning = "A port is in Ethernet mode where InfiniBand was or is expected, or the reverse.",
     .advice = "Set the port's LINK_TYPE with mlxconfig, whose changes take effect only at a reboot. If the mode is intended, run ibwatch accept ${target} or change expect.link-layer."},
    {"PortNoSubnetManager", 2 * MINUTE_MS, port_unconfigured, CRITICAL,
     .meaning = "An InfiniBand port has a link, but does not become Active.",
     .advice = "Check with sminfo that a subnet manager runs, and read its log."},
    {"LinkDown", MINUTE_MS, link_down, WARNING, .follows_displaced = true,
     .meaning = "A known cable is down.",
     .advice = "Check that both ends have power, then reseat or replace the cable. If it was removed, run ibwatch accept ${target}."},
    {"SwitchLost", 30 * SECOND_MS, switch_lost, CRITICAL,
     .meaning = "A known switch is gone, with its links and what lay behind it.",
     .advice = "Check the switch's power and fans. If it was removed, run ibwatch accept ${target}."},
    {"NodeUnresponsive", 2 * MINUTE_MS, node_unresponsive, WARNING,
     .meaning = "A node has a link, but does not answer.",
     .advice = "See whether the host hangs or its driver is loaded; a switch may need a restart."},
    {"CableUnsuitable", 30 * SECOND_MS, cable_unsuitable, WARNING,
     .meaning = "A cable is not made for InfiniBand, or is why a link runs below its expected rate.",
     .advice = "Replace the cable with one that is made for InfiniBand. Ethernet cables have the same plugs."},
    {"LinkDegraded", MINUTE_MS, link_degraded, WARNING, .needs_baseline = true, .superseded_by = {"CableUnsuitable"},
     .meaning = "A link runs below its expected rate.",
     .advice = "Reseat both ends, then replace the cable. If the rate is intended, run ibwatch accept ${target}."},
    {"LinkUnderused", 5 * MINUTE_MS, link_underused, INFO,
     .meaning = "A link has never been faster, though both of its ports could be.",
     .advice = "The cable is probably of an older generation. Fit a faster cable, or run ibwatch accept ${target}."},
    {"SymbolErrors", 0, symbol_errors, WARNING, .memory = LIMIT_SYMBOL_WINDOW,
     .meaning = "A link has more bit errors than its rate allows.",
     .advice = "Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired ${target}."},
    {"OpticsFailing", MINUTE_MS, optics_failing, WARNING, .superseded_by = {"SymbolErrors"},
     .meaning = "A module's light, bias or supply is past the module's own limits, or its light has fallen by 3 dB.",
     .advice = "Clean the fibre's connectors at both ends, and check the module at the far end. If the change is intended, run ibwatch accept ${target}."},
    {"ModuleHot", 2 * MINUTE_MS, module_hot, WARNING,
     .meaning = "A cable's module is above its own temperature limit.",
     .advice = "Check the airflow over the port. If the neighbouring modules are cool, replace this module."},
    {"LinkMarginal", 2 * MINUTE_MS, link_marginal, WARNING, .superseded_by = {"SymbolErrors", "OpticsFailing"},
     .meaning = "FEC still hides a link's errors, but has little margin left.",
     .advice = "At the next chance, clean and reseat both ends. If the ratio stays high, replace the cable."},
    {"LinkErrors", 0, link_errors, WARNING, .memory = LIMIT_ERROR_WINDOW,
     .meaning = "A link damages packets, retrains or overruns its buffer.",
     .advice = "Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired ${target}."},
    {"LinkFlapping", 0, link_flapping, WARNING, .memory = LIMIT_STABLE_PERIOD,
     .meaning = "A link goes down again and again.",
     .advice = "Unless the host keeps restarting, disable the port and replace the cable. Afterwards, run ibwatch repaired ${target}."},
    {"LinkDropped", 0, link_dropped, INFO, .memory = LIMIT_STABLE_PERIOD, .superseded_by = {"LinkFlapping"},
     .meaning = "A link went down briefly and came back, which can end a job.",
     .advice = "See whether a job failed at that time. If the link drops again, clean and reseat both ends."},
    {"SlowReceiver", 2 * MINUTE_MS, slow_receiver, WARNING,
     .meaning = "A host takes packets more slowly than its link brings them, and holds up other traffic.",
     .advice = "Run ibwatch check on that host, and look at its adapter's PCIe link, at the IOMMU and at what loads its memory."},
    {"Congestion", 0, congestion, WARNING, .memory = LIMIT_ERROR_WINDOW, .superseded_by = {"SlowReceiver"},
     .meaning = "A link that is up drops packets.",
     .advice = "Run ibwatch top --sort=congestion to find the root, and check the routing."},
    {"CounterSaturated", MINUTE_MS, counter_saturated, WARNING,
     .meaning = "An error counter is at its ceiling, so new errors do not show.",
     .advice = "Clear the port's counters with perfquery -R, and watch whether they rise again."},
    {"CablingChanged", MINUTE_MS, cabling_changed, WARNING, .needs_baseline = true,
     .meaning = "A known node is on another port.",
     .advice = "Put the cable back. If the change is intended, run ibwatch accept ${target}."},
    {"DuplicateAddress", MINUTE_MS, duplicate_address, CRITICAL,
     .meaning = "A GUID or a LID is on the fabric twice.",
     .advice = "Give one node another GUID; for a LID, look for a second subnet manager and restart the master."},
    {"NoMasterSM", 2 * MINUTE_MS, no_master, CRITICAL,
     .meaning = "No master subnet manager answers.",
     .advice = "Start the subnet manager. Until then no link can come up and no route can change."},
    {"MultipleMasterSMs", MINUTE_MS, multiple_masters, CRITICAL,
     .meaning = "More than one subnet manager is master.",
     .advice = "Stop the one that should not run, or give both the same sm_key."},
    {"SMFailover", 0, failover, WARNING, .memory = LIMIT_FAILOVER_WINDOW,
     .meaning = "Another subnet manager has taken over.",
     .advice = "Find out why the former master stopped, and start it again."},
    {"NoStandbySM", 5 * MINUTE_MS, no_standby, INFO, .needs_baseline = true,
     .meaning = "No subnet manager could take over from the master.",
     .advice = "Start a second subnet manager with a lower priority. If one was retired, run ibwatch accept with the name of its host."},
    {"RouteBroken", MINUTE_MS, route_broken, CRITICAL,
     .meaning = "A switch's forwarding table does not bring packets to their host.",
     .advice = "Read the subnet manager's log, and have it route again; OpenSM does so on SIGHUP. If the table stays wrong, restart the switch."},
    {"CreditLoop", MINUTE_MS, credit_loop, WARNING,
     .meaning = "The routes between hosts form a cycle of links, which can deadlock unless service levels break the cycle.",
     .advice = "See in the subnet manager's log whether its routing engine has fallen back to minhop, and choose an engine that fits the topology, such as updn."},
    {"RoutesUnbalanced", 5 * MINUTE_MS, routes_unbalanced, INFO,
     .meaning = "One of a switch's equivalent links carries the routes to far more hosts than the others.",
     .advice = "Have the subnet manager route from scratch, or use an engine that balances this topology."},
    {"PartitionMismatch", 2 * MINUTE_MS, partition_mismatch, WARNING,
     .meaning = "An adapter port's P_Keys are not as declared or remembered.",
     .advice = "Check the subnet manager's partition file, and have the subnet manager read the file again."},
    {"IPoIBGroupMismatch", 2 * MINUTE_MS, ipoib_group_mismatch, WARNING,
     .meaning = "A port's rate or MTU is too low to join its partition's IPoIB broadcast group.",
     .advice = "Mend the link, or lower the group's rate or MTU in the subnet manager's partition file."},
    {"PCIeDegraded", MINUTE_MS, pcie_degraded, WARNING,
     .meaning = "A PCIe link runs below what both its ends can do.",
     .advice = "Reseat the card and its riser, and check the slot's settings in the firmware."},
    {"PCIeBottleneck", MINUTE_MS, pcie_bottleneck, WARNING,
     .meaning = "A better slot would let the port carry at least a tenth more.",
     .advice = "Move the card to a wider or newer slot. On a Socket Direct card, check the auxiliary card."},
    {"AdapterHot", 2 * MINUTE_MS, adapter_hot, WARNING,
     .meaning = "An adapter is near its temperature limit, or its module has reached its own.",
     .advice = "Check the fans and the airflow over the card."},
    {"SwitchHot", 2 * MINUTE_MS, switch_hot, WARNING,
     .meaning = "A switch's chip is near its temperature limit, or a place on its board has reached its own.",
     .advice = "Check the switch's fans, the direction of its airflow, and the temperature of the aisle."},
    {"FanFailed", MINUTE_MS, fan_failed, WARNING,
     .meaning = "A switch's fan stands still, or the firmware calls it too slow.",
     .advice = "Reseat the fan unit whose lamp shows a fault, and then replace it. One unit can hold two fans."},
    {"PowerSupplyFailed", MINUTE_MS, power_supply_failed, WARNING,
     .meaning = "One of a switch's power supplies gives no power, or has been pulled.",
     .advice = "Check that supply's cord and its feed, and then replace the supply."},
    {"BondDegraded", MINUTE_MS, bond_degraded, WARNING,
     .meaning = "A bond's member carries no traffic, is slow, or has an IP address of its own.",
     .advice = "Check that member's cable and, under LACP, the switch's side of the aggregate."},
    {"BondDown", 30 * SECOND_MS, bond_down, CRITICAL,
     .meaning = "A bond with members has no carrier, or sends through a dead member.",
     .advice = "Check the members' links and the bond's min_links."},
    {"IPoIBDown", 2 * MINUTE_MS, ipoib_down, WARNING,
     .meaning = "An IPoIB interface that is set up has no carrier, although its port is Active.",
     .advice = "In the subnet manager's partition file, check that the port is a member of this partition, and that the partition has an IPoIB broadcast group whose rate and MTU the port can meet."},
    {"IPoIBMisconfigured", 5 * MINUTE_MS, ipoib_misconfigured, WARNING,
     .meaning = "An IPoIB interface or TCP's buffer limit is not as expected, or connected mode has a datagram MTU.",
     .advice = "Set the mode first and then the MTU, 65520 in connected mode, in the interface's configuration."},
    {"CollectorFailing", 5 * MINUTE_MS, collector_failing, WARNING,
     .meaning = "ibwatch cannot read what it should.",
     .advice = "Its log names the cause. Until that is mended, the alerts of this collector may be out of date."},
    {"LimitedMember", MINUTE_MS, limited_member, WARNING,
     .meaning = "The host that sweeps the fabric is a limited member of the default partition, and gets no counters.",
     .advice = "Make this port a full member of the default partition in the subnet manager's partition file."},
    {"StateFileUnusable", MINUTE_MS, state_file_unusable, WARNING,
     .meaning = "ibwatch cannot read or write a file in path.state.",
     .advice = "The log of ibwatch names the cause. Restore a damaged file, or remove it once you have checked the network by other means."},
    {"TopologyFileMismatch", MINUTE_MS, topology_file_mismatch, WARNING,
     .meaning = "The file in fabric.topology describes another fabric.",
     .advice = "Name the right file in fabric.topology, or save a new one with ibwatch topology."},
    {"ExporterDown", 5 * MINUTE_MS, exporter_down, WARNING,
     .meaning = "Prometheus cannot scrape an ibwatch.",
     .advice = "Check that the host is up and ibwatch runs; Prometheus's target page gives the error."},
    {"IPoIBMismatch", 15 * MINUTE_MS, ipoib_mismatch, WARNING,
     .meaning = "An IPoIB interface has another mode or MTU than most in its partition.",
     .advice = "Give every host of the partition the same mode and MTU."},
    {"FirmwareDrift", HOUR_MS, firmware_drift, INFO,
     .meaning = "Cards of one model run different firmware.",
     .advice = "Bring them to one version."},
    {"SubnetSplit", 15 * MINUTE_MS, subnet_split, CRITICAL,
     .meaning = "Hosts that shared a master subnet manager now see different masters.",
     .advice = "Look for dead links between switches, and compare sminfo on a host of each side."},
};
/* clang-format on */

static const char *const severity_names[] = {[SEVERITY_OF_RULE] = "",
                                             [SEVERITY_INFO] = "info",
                                             [SEVERITY_WARNING] = "warning",
                                             [SEVERITY_CRITICAL] = "critical"};

static const char *without_prefix(const char *name)
{
    size_t length = strlen(RULE_PREFIX);

    return strncasecmp(name, RULE_PREFIX, length) == 0 ? name + length : name;
}

const struct rule *rule_nearest(const char *name)
{
    const struct rule *nearest = NULL;
    unsigned least = UINT32_MAX;

    name = without_prefix(name);
    for (const struct rule *rule = all_rules; rule < all_rules + RULE_COUNT; rule++)
        if (text_is_nearer(name, rule->name, &least))
            nearest = rule;
    return nearest;
}

const struct rule *rule_find(const char *name)
{
    name = without_prefix(name);
    for (const struct rule *rule = all_rules; rule < all_rules + RULE_COUNT; rule++)
        if (strcasecmp(name, rule->name) == 0)
            return rule;
    return NULL;
}

const struct subject *subject_find(const char *name)
{
    for (const struct rule *rule = all_rules; rule < all_rules + RULE_COUNT; rule++)
        for (const struct condition *condition = rule->conditions; condition->subject; condition++)
            if (condition->subject->scope != SCOPE_FLEET &&
                strcmp(name, condition->subject->name) == 0)
                return condition->subject;
    return NULL;
}

const char *rule_advice(const struct rule *rule, const char *reason)
{
    for (const struct condition *condition = rule->conditions; condition->subject; condition++)
        if (condition->advice && reason && strcmp(condition->reason, reason) == 0)
            return condition->advice;
    return rule->advice;
}

const char *severity_name(enum severity severity)
{
    return severity_names[severity];
}

enum severity severity_parse(const char *name)
{
    enum severity severity = SEVERITY_CRITICAL;

    while (severity && strcasecmp(name, severity_names[severity]) != 0)
        severity--;
    return severity;
}
