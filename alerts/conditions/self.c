#include "alerts/conditions/conditions.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"

/* When the host's own cable is down, the alert on that cable says why the fabric is not seen. */
static enum truth is_failing(struct place *at)
{
    const struct table *sweeps = snapshot_table(at->view->snapshot, &sweep_schema);

    if (sweeps && table_value(sweeps, 0, SWEEP_OWN_CABLE_DOWN) &&
        strcmp(label_at(at, 0), cable_subject.collector) == 0)
        return IS_COVERED;
    return truth_of(has_value(at, COLLECTOR_SUCCESS) && !value_at(at, COLLECTOR_SUCCESS));
}

const struct condition collector_failing[] = {
    {&collector_subject,
     "ibwatch on ${host} cannot read the data of its ${collector} collector${list:failing_parts}",
     is_failing,
     .promql = "${prefix}success == 0\n"
               "unless (${prefix}success{collector=\"fabric\"}\n"
               "  and on (job, instance) ibwatch_fabric_own_cable_down)"},
    {0},
};

/* Each of these tables has one column. */
static enum truth is_above_zero(struct place *at)
{
    at->value = (double)value_at(at, 0);
    return truth_of(at->value > 0);
}

const struct condition limited_member[] = {
    {&limited_member_subject,
     "${host} ${device} port ${port} is a limited member of the default partition, so ${value} of "
     "the fabric's nodes give it no counters",
     is_above_zero, .promql = "${prefix}ignoring_nodes > 0"},
    {0},
};

const struct condition topology_file_mismatch[] = {
    {&topology_file_subject, "the topology file ${file} on ${host} describes another fabric",
     is_above_zero, .promql = "${prefix}foreign"},
    {0},
};

static enum truth is_lost(struct place *at)
{
    return truth_of(value_at(at, STATE_LOST));
}

static enum truth is_unwritable(struct place *at)
{
    return truth_of(value_at(at, STATE_UNWRITABLE));
}

const struct condition state_file_unusable[] = {
    {&state_file_subject, "ibwatch on ${host} cannot read its state file ${file}", is_lost,
     .reason = "read", .promql = "${prefix}lost"},
    {&state_file_subject, "ibwatch on ${host} cannot write its state file ${file}", is_unwritable,
     .reason = "write", .yields = true, .promql = "${prefix}unwritable"},
    {0},
};
