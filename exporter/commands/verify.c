/* ibwatch verify: the fabric against its cabling plan. */
#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "exporter/bundle/bundle.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/format.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/remote.h"
#include "exporter/verify/compare.h"
#include "exporter/verify/condition.h"

static int sweep_here(const struct settings *settings, const struct topology **topology,
                      struct error *error)
{
    const struct agent_purpose purpose = {
        .state = STATE_UNUSED,
        .fabric = FABRIC_ON,
        .fabric_use = {.links_only = true,
                       .counters = condition_counters(),
                       .declaration = DECLARATION_IGNORED},
    };
    struct agent agent;

    if (one_shot_start(&agent, settings, purpose, error))
        return -EINVAL;

    /* A sweep that ran out of time still proves the faults that it saw. */
    int err = one_shot_sweep(&agent);
    if (!err || err == -ETIME)
        *topology = fabric_service_topology(agent.fabric, NULL);
    agent_fini(&agent);
    return *topology ? 0 : error_set(error, "The fabric cannot be seen from this host");
}

/* The agent's bundle is the one answer that has a whole sweep with its counters. */
static int ask_agent(const struct invocation *invocation, struct bundle **bundle,
                     struct error *error)
{
    struct buf file = {0};
    int err = remote_get_bundle(&invocation->settings, invocation->options[OPTION_URL],
                                clock_wall_ms(), &file, error);

    if (!err)
        err = bundle_parse(&file, bundle, error);
    buf_fini(&file);
    return err;
}

static int get_topology(const struct invocation *invocation, const struct topology **topology,
                        struct error *error)
{
    struct bundle *fetched = NULL;

    if (invocation->options[OPTION_URL] && ask_agent(invocation, &fetched, error))
        return -EINVAL;
    if (!fetched && !invocation->bundle)
        return sweep_here(&invocation->settings, topology, error);
    *topology = topology_acquire((fetched ? fetched : invocation->bundle)->topology);
    bundle_free(fetched);
    return *topology ? 0
                     : error_set(error, "The %s has no sweep of the fabric",
                                 invocation->bundle ? "bundle" : "agent");
}

static int read_format(const struct invocation *invocation, enum format *format,
                       struct error *error)
{
    return format_read(invocation->options[OPTION_VERIFY_FORMAT],
                       invocation->options[OPTION_VERIFY_JSON], format, error);
}

/* Takes over the findings. */
static enum exit_status print(const struct invocation *invocation, enum format format,
                              struct findings findings)
{
    static void (*const writers[])(const struct findings *, struct buf *) = {
        [FORMAT_TABLE] = findings_put_table,
        [FORMAT_CSV] = findings_put_csv,
        [FORMAT_JSON] = findings_put_json,
    };
    enum plan_verdict verdict = findings_verdict(&findings);
    struct buf text = {0};

    writers[format](&findings, &text);
    findings_fini(&findings);

    /* Without an operand, the file of --output may be the plan itself. */
    enum exit_status written =
        invocation->operand_count ? output_deliver(invocation, &text) : output_print(&text);
    /* A reader that wanted only the first line still gets the verdict. */
    return written == EXIT_OK || verdict != PLAN_OK ? (enum exit_status)verdict : EXIT_UNKNOWN;
}

/* The output is written too, so that no earlier all-clear stays in the file of --output. */
enum exit_status command_verify_refuse(const struct invocation *invocation,
                                       const struct error *error)
{
    enum format format;

    log_error("%s", error->text);
    if (read_format(invocation, &format, &(struct error){""}))
        format = FORMAT_TABLE;
    return print(invocation, format, (struct findings){.unknown = mem_strdup(error->text)});
}

enum exit_status command_verify(const struct invocation *invocation)
{
    const struct topology *topology = NULL;
    struct cabling_plan *plan = NULL;
    enum exit_status status;
    enum format format;
    struct error error;
    int err = read_format(invocation, &format, &error);

    if (!err && invocation->operand_count == 0)
        err = error_set(&error, "verify needs a plan, as in ibwatch verify plan.csv");
    if (err || cabling_plan_load(invocation->operands[0], &plan, &error) ||
        get_topology(invocation, &topology, &error))
        status = command_verify_refuse(invocation, &error);
    else
        status = print(invocation, format, plan_compare(plan, topology));
    topology_release(topology);
    cabling_plan_free(plan);
    return status;
}
