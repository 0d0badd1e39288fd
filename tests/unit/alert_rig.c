#include "tests/unit/alert_rig.h"

#include "collectors/base/clock.h"
#include "collectors/schema/agent.h"
#include "exporter/config/settings.h"

static struct alert_policy *policy;
static struct alert_engine *engine;
static unsigned resolved[RULE_COUNT];
static unsigned changes;
static const struct jobs *jobs;

static void note_change(void *context, const struct alert *alert)
{
    (void)context;
    changes++;
    resolved[alert->rule - all_rules] += alert->state == ALERT_RESOLVED;
}

static void evaluate(int result)
{
    struct snapshot *status = snapshot_new();
    struct row row = snapshot_add_row(status, &collector_schema, KEY(FABRIC_NAME));

    row_set(row, COLLECTOR_SUCCESS, result == 0);
    row_set(row, COLLECTOR_RUNS, rig.runs);
    snapshot_seal(status);

    struct alert_input input = {
        snapshot_merge((const struct snapshot *[]){rig.view, status}, 2),
        .now_ms = rig.now * SECOND_MS,
        .wall_ms = rig.now * SECOND_MS,
        .topology = topology_acquire(rig.topology),
        .jobs = jobs_acquire(jobs),
    };
    alert_engine_step(engine, policy, &input, (struct alert_visitor){note_change, NULL});
    alert_input_release(input);
    snapshot_release(status);
}

void alerts_begin(void)
{
    struct settings settings;

    settings_init(&settings);
    names_add(&settings.alerts.policy.holds, "0s", 0);
    names_add(&settings.alerts.policy.labels, "instance=here", 0);
    names_add(&settings.alerts.policy.disabled, "LinkFlapping", 0);
    policy = policy_new(&settings.alerts.policy);
    settings_fini(&settings);
    engine = alert_engine_new();
    rig.after_sweep = evaluate;
}

void alerts_set_witness(struct engine_witness witness)
{
    alert_engine_set_witness(engine, witness);
}

void alerts_set_jobs(const struct jobs *running)
{
    jobs_release(jobs);
    jobs = running;
}

unsigned count_changes(void)
{
    return changes;
}

static void restore(void *next, const struct alert *alert)
{
    if (alert->state == ALERT_FIRING)
        alert_engine_restore(next, alert);
}

void alerts_restart(void)
{
    struct alert_engine *next = alert_engine_new();

    alert_engine_visit(engine, (struct alert_visitor){restore, next});
    alert_engine_free(engine);
    engine = next;
    rig_restart();
}

void settle(void)
{
    for (int round = 0; round < 3; round++)
        sweep();
}

void alerts_visit(struct alert_visitor visitor)
{
    alert_engine_visit(engine, visitor);
}

static void put_line(void *text, const struct alert *alert)
{
    if (alert->state == ALERT_FIRING)
        buf_printf(text, "%s %s: %s\n", alert_label(alert, "severity"), alert->rule->name,
                   alert->texts[TEXT_SUMMARY]);
}

const char *firing(void)
{
    static struct buf text;

    text.length = 0;
    alerts_visit((struct alert_visitor){put_line, &text});
    return buf_str(&text);
}

struct count {
    const struct rule *rule; /* NULL for all that are more than info */
    unsigned alerts;
};

static void count_alert(void *context, const struct alert *alert)
{
    struct count *count = context;

    count->alerts +=
        alert->state == ALERT_FIRING &&
        (count->rule ? alert->rule == count->rule : alert_severity(alert) > SEVERITY_INFO);
}

unsigned count_firing(const char *rule)
{
    struct count count = {rule_find(rule), 0};

    ck_assert_ptr_nonnull(count.rule);
    alerts_visit((struct alert_visitor){count_alert, &count});
    return count.alerts;
}

unsigned count_resolved(const char *rule)
{
    return resolved[rule_find(rule) - all_rules];
}

unsigned count_faults(void)
{
    struct count count = {0};

    alerts_visit((struct alert_visitor){count_alert, &count});
    return count.alerts;
}
