#include "collectors/schema/partitions.h"
#include "alerts/conditions/conditions.h"

#define PORT_IDENTITY (BIT(0) | BIT(2))

/* clang-format off */
static const struct subject
    port_pkeys_subject = {"port_pkeys", SCOPE_FABRIC, &port_pkeys_schema, PARTITIONS_NAME, PORT_IDENTITY, BIT(1),
                          "mismatch", "${link}", .target = "${guid}:${port}"},
    subnet_pkeys_subject = {"subnet_pkeys", SCOPE_FABRIC, &subnet_pkeys_schema, PARTITIONS_NAME, BIT(0), 0,
                            "info", .title = "the P_Keys of subnet ${subnet_name}"},
    port_group_subject = {"port_group", SCOPE_FABRIC, &port_group_schema, PARTITIONS_NAME, PORT_IDENTITY, BIT(1),
                          "mismatch", "${link}", .target = "${guid}:${port}"},
    group_subject = {"group", SCOPE_FABRIC, &group_schema, PARTITIONS_NAME, BIT(0) | BIT(1), 0,
                     "info", .title = "the broadcast group of partition ${pkey} in subnet ${subnet_name}"};
/* clang-format on */

static enum truth flag_or_doubt(const struct place *at, unsigned column)
{
    return value_at(at, VERDICT_UNKNOWN) ? IS_UNKNOWN : truth_of(value_at(at, column));
}

static enum truth has_mismatch(struct place *at)
{
    return flag_or_doubt(at, VERDICT_MISMATCH);
}

static enum truth has_own_mismatch(struct place *port)
{
    return value_at(port, VERDICT_COVERED) ? IS_COVERED : has_mismatch(port);
}

static enum truth is_suboptimal(struct place *group)
{
    return flag_or_doubt(group, GROUP_SUBOPTIMAL);
}

#define OF_ONE_PORT                                                                                \
    has_own_mismatch, .reason = "port", .promql = "${prefix}mismatch unless ${prefix}covered",     \
                      .holding = "${prefix}unknown or ${prefix}covered"

const struct condition partition_mismatch[] = {
    {&port_pkeys_subject, "${link} has P_Keys that are not as ${info:reference}: ${info:problem}",
     OF_ONE_PORT,
     .advice = "Check the port's GUID in the subnet manager's partition file, and have the subnet "
               "manager read the file again. If remembered keys were changed on purpose, run "
               "ibwatch accept ${target}."},
    {&subnet_pkeys_subject,
     "${number:mismatched_ports} ports in subnet ${subnet_name} have P_Keys that are not as "
     "${info:reference}: ${info:problem}",
     has_mismatch, .reason = "subnet", .promql = "${prefix}mismatch", .holding = "${prefix}unknown",
     .advice = "Look in the master subnet manager's log for an error in its partition file, and "
               "have the subnet manager read the file again. If remembered keys were changed on "
               "purpose, run ibwatch accept."},
    {0},
};

/* Doubt must not turn the note into the warning, so each holds only an alert of its own reason. */
#define OF_GROUP(column, why)                                                                      \
    .reason = (why), .promql =                                                                     \
                         "${prefix}" column " or ${prefix}unknown and on (job, subnet, pkey)\n"    \
                         "  ALERTS{alertname=\"" RULE_PREFIX                                       \
                         "IPoIBGroupMismatch\", alertstate=\"firing\", reason=\"" why "\"}"

#define THE_GROUP "the IPoIB broadcast group of partition ${pkey} in subnet ${subnet_name}"

const struct condition ipoib_group_mismatch[] = {
    {&port_group_subject,
     "${link} cannot join the IPoIB broadcast group of partition ${info:problem}", OF_ONE_PORT},
    {&group_subject, THE_GROUP " shuts out ${info:problem}", has_mismatch,
     OF_GROUP("mismatch", "group"),
     .advice = "Lower the group's rate or MTU in the subnet manager's partition file, and restart "
               "the subnet manager."},
    {&group_subject,
     THE_GROUP " runs at ${gbps:rate_bytes_per_second} Gb/s, though ${info:problem}", is_suboptimal,
     OF_GROUP("suboptimal", "suboptimal"), .severity = SEVERITY_INFO,
     .advice = "Nothing is broken: the rate bounds only multicast and broadcast traffic. A higher "
               "rate would shut out any slower port that is added later."},
    {0},
};
