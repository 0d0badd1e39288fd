#include "alerts/prometheus/restraint.h"

#define OF_PORT "job, instance, device, port"
#define HOST_SILENCED "ibwatch:infiniband_host:silenced"
#define PORT_SILENCED "ibwatch:infiniband_port:silenced"
#define ADAPTER_SILENCED "ibwatch:infiniband_port:adapter_silenced"

/* A short gap in the scrapes of the agent that has the silence does not end the silence. */
#define BRIDGED(series)                                                                            \
    "(" series " or last_over_time(" series "[10m]) and on (job, instance) up == 0)"

/* From port GUIDs to the hosts' own series. A host that is off has none, so each recording
 * remembers its ports, even across a restart of the agent that has the silence. */
#define ON_HOSTS(self, by_port_guid)                                                               \
    "group by (port_guid, alert) (\n  " by_port_guid ")\n"                                         \
    "* on (port_guid) group_left (" OF_PORT ") topk by (port_guid) (1,\n"                          \
    "  last_over_time(infiniband_port_info{port_guid!=\"\"}[10m])\n"                               \
    "  or last_over_time(" self "[10m]))"
#define SILENCED_ADAPTER_PORTS                                                                     \
    BRIDGED("infiniband_fabric_port_silenced")                                                     \
    "\n"                                                                                           \
    "  * on (guid, port) group_left (port_guid) topk by (guid, port) (1,\n"                        \
    "    last_over_time(infiniband_fabric_port_info{port_guid!=\"\"}[10m]))"

/* clang-format off */
const struct recording silence_recordings[] = {
    {HOST_SILENCED, BRIDGED("infiniband_silenced")},
    {PORT_SILENCED, ON_HOSTS(PORT_SILENCED "{port_guid!=\"\"}", SILENCED_ADAPTER_PORTS) "\nor infiniband_port_silenced"},
    {ADAPTER_SILENCED,
     ON_HOSTS(ADAPTER_SILENCED,
              SILENCED_ADAPTER_PORTS "\n  and on (guid, alert) " BRIDGED("infiniband_fabric_node_silenced"))},
    {0},
};

#define FIRING_IN(matchers) "ALERTS{alertname=~\"" RULE_PREFIX ".*\", alertstate=\"firing\", " matchers "}"

const char *const unseen_alerts[] = {
    FIRING_IN("scope=\"host\"") " and on (job, instance) up == 0",
    FIRING_IN("cable!=\"\"") "\n"
    "and on (job, cable) (\n"
    "  infiniband_fabric_port_info{side=\"a\"} unless on (job, cable) (\n"
    "    infiniband_fabric_port_info and on (job, instance, guid, port) infiniband_fabric_port_state))",
    FIRING_IN("scope=\"fabric\", guid!=\"\", cable=\"\"") "\n"
    "and on (job, guid) (\n"
    "  infiniband_fabric_node_info{kind=\"switch\"}\n"
    "  unless on (job, guid) (infiniband_fabric_node_responsive or infiniband_fabric_node_lost))",
    FIRING_IN("scope=\"fabric\"") "\n"
    "and on (job) (\n"
    "  ibwatch_collector_success{collector=\"fabric\"} == 0\n"
    "  or ibwatch_collector_runs_total{collector=\"fabric\"} == 0\n"
    "  or up == 0 and on (job, instance) last_over_time(ibwatch_collector_success{collector=\"fabric\"}[1d]))\n"
    "unless on (job, cable) infiniband_fabric_port_info{side=\"a\"}\n"
    "unless on (job, guid, cable) infiniband_fabric_node_info\n"
    "unless on (job, subnet) infiniband_fabric_info",
    NULL,
};
/* clang-format on */

void put_unseen_name(bool counting, struct buf *out)
{
    buf_printf(out, "ibwatch:%s_alerts:unseen", counting ? "counter" : "state");
}

/* The series that silence a subject's alerts, and the labels that they are matched on. */
struct muting {
    const char *on;
    const char *series[2];
};

static struct muting muting_of(const struct subject *subject)
{
    static const struct {
        bool is_of_fabric;
        const char *label; /* the first row whose label the alert has */
        struct muting muting;
    } rows[] = {
        {true, "port", {"guid, port", {"infiniband_fabric_port_silenced"}}},
        {true, "guid", {"guid", {"infiniband_fabric_node_silenced"}}},
        {true, "subnet", {"subnet", {"infiniband_fabric_silenced"}}},
        {false, "port", {OF_PORT, {PORT_SILENCED}}},
        {false,
         "device",
         {"job, instance, device", {"infiniband_device_silenced", ADAPTER_SILENCED}}},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].is_of_fabric == (subject->scope == SCOPE_FABRIC) &&
            subject_carries(subject, rows[i].label))
            return rows[i].muting;
    return (struct muting){"job, instance", {HOST_SILENCED, ADAPTER_SILENCED}};
}

void put_unless_silenced(const struct subject *subject, const struct rule *rule, struct buf *out)
{
    const struct muting muting = muting_of(subject);

    buf_printf(out, "\nunless on (%s) (\n  (", muting.on);
    for (size_t i = 0; i < COUNT_OF(muting.series) && muting.series[i]; i++)
        buf_printf(out, "%s%s{alert=~\"|%s\"}", i ? " or " : "", muting.series[i], rule->name);
    buf_printf(out, ")\n  unless on (%s) " FIRING("%s") ")", muting.on, rule->name);
}

void put_unless_excused(const struct subject *subject, const char *rule, struct buf *out)
{
    const struct muting muting = muting_of(subject);

    buf_printf(out,
               "\nunless on (%s) (\n  last_over_time(%s{alert=~\"|%s\"}[2m])\n  unless on (%s) ",
               muting.on, muting.series[0], rule, muting.on);
    buf_printf(out,
               subject == &cable_subject
                   ? "(${prefix}info and on (job, cable)\n    " FIRING("%s") "))"
                   : FIRING("%s") ")",
               rule);
}

void put_or_held(const struct alert_policy *policy, const struct rule *rule,
                 const struct condition *condition, struct buf *out)
{
    buf_put_str(out, "\nor ");
    put_identity(condition->subject, out);
    buf_put_str(out, HELD_VALUE " * max without (alertstate) (\n  ");
    put_unseen_name(condition_counts(condition), out);
    buf_printf(out,
               "{alertname=\"" RULE_PREFIX "%s\", severity=\"%s\", scope=\"%s\", reason=\"%s\"})",
               rule->name, severity_name(policy_severity(policy, rule, condition)),
               scope_name(condition->subject->scope), condition->reason ? condition->reason : "");
}
