#include "alerts/conditions/conditions.h"
#include "alerts/journal/database.h"
#include "alerts/state_file.h"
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
    {&cabling_plan_subject,
     "the fabric lacks ${value} of the cables in the plan ${file}, or their names are ambiguous",
     is_above_zero, .promql = "${prefix}unmatched_cables", .reason = "unmatched",
     .advice = "Run ibwatch verify on the plan to list them. Then connect the nodes, or correct "
               "the plan."},
    {0},
};

static enum truth is_lost(struct place *at)
{
    return truth_of(value_at(at, STATE_LOST));
}

/* A disk that fails is one fault, so the journal has an alert only if no baseline has. That alert
 * is then stored in alerts.json, which fails in turn. */
static enum truth is_unwritable(struct place *at)
{
    bool is_journal = strcmp(label_at(at, 0), JOURNAL_FILE) == 0;
    bool has_journal_failed = false;
    bool has_baseline_failed = false;

    if (!value_at(at, STATE_UNWRITABLE))
        return IS_FALSE;
    for (struct place file = {at->view, at->table, 0, 0}; file.row < table_row_count(at->table);
         file.row++) {
        if (strcmp(label_at(&file, 0), JOURNAL_FILE) == 0)
            has_journal_failed = value_at(&file, STATE_UNWRITABLE);
        else if (strcmp(label_at(&file, 0), ALERTS_FILE) != 0)
            has_baseline_failed |= value_at(&file, STATE_UNWRITABLE);
    }
    if (has_baseline_failed)
        return is_journal ? IS_COVERED : IS_TRUE;
    return has_journal_failed && !is_journal ? IS_COVERED : IS_TRUE;
}

#define BASELINE_FAILS                                                                             \
    "on (job, instance) ${prefix}unwritable{file!~\"" JOURNAL_FILE "|" ALERTS_FILE "\"}"
#define JOURNAL_FAILS "${prefix}unwritable{file=\"" JOURNAL_FILE "\"}"

const struct condition state_file_unusable[] = {
    {&state_file_subject, "ibwatch on ${host} cannot read its state file ${file}", is_lost,
     .reason = "read", .promql = "${prefix}lost"},
    {&state_file_subject, "ibwatch on ${host} cannot write its state file ${file}", is_unwritable,
     .reason = "write", .yields = true,
     .promql = "${prefix}unwritable\n"
               "unless (" JOURNAL_FAILS " and " BASELINE_FAILS ")\n"
               "unless (${prefix}unwritable{file=\"" ALERTS_FILE "\"} and on (job, instance) (\n"
               "  " JOURNAL_FAILS " unless " BASELINE_FAILS "))"},
    {0},
};
