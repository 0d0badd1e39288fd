/* The routes about jobs. Both may read much of the journal, so they pass through one gate. */
#include "alerts/service.h"
#include "collectors/base/json.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "exporter/http/gate.h"
#include "exporter/http/routes.h"
#include "exporter/report/figures.h"

enum { DIGITS = 12 }; /* enough for the milliseconds of a year */

struct parsing {
    struct explain_request explain;
    struct jobs_request jobs;
    bool is_for_jobs;
    struct error error;
    int err;
};

static enum MHD_Result take_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    struct parsing *parsing = context;
    struct error *error = &parsing->error;

    (void)kind;
    /* A form leaves the fields that were not filled in empty. */
    if (value && *value)
        parsing->err =
            parsing->is_for_jobs
                ? jobs_request_take(&parsing->jobs, name, value, clock_wall_ms(), error)
                : explain_request_take(&parsing->explain, name, value, clock_wall_ms(), error);
    return parsing->err ? MHD_NO : MHD_YES;
}

/* As alerts.json lists them, but with those that are pending or silenced. */
static json_t *present_alerts(struct agent *agent)
{
    json_t *report = alert_service_json(agent->alerts);
    json_t *alerts = json_array();
    json_t *alert;
    size_t i;

    json_array_foreach(json_object_get(report, "alerts"), i, alert)
        json_array_append_new(alerts,
                              json_pack("{sO ss so}", "labels", json_object_get(alert, "labels"),
                                        "summary", json_text_under(alert, "annotations", "summary"),
                                        "active_ms", json_of_count(moment_in(alert, "activeAt"))));
    json_decref(report);
    return alerts;
}

static bool is_journal_unwritable(struct agent *agent)
{
    struct snapshot *figures = snapshot_new();

    journal_describe(alert_service_journal(agent->alerts), figures);
    snapshot_seal(figures);

    const struct table *file = snapshot_table(figures, &state_schema);
    bool is_behind = file && table_value(file, 0, STATE_UNWRITABLE);
    snapshot_release(figures);
    return is_behind;
}

static int run_explain(struct site *site, const struct explain_request *request, json_t **json,
                       struct error *error)
{
    struct explain_sources sources = {.config = site_explain_config(site)};
    const struct snapshot *swept;

    /* In this order, the alerts and the journal are at least as new as the sweep. */
    sources.topology = fabric_service_topology(site->agent->fabric, &swept);
    sources.is_unwritable = is_journal_unwritable(site->agent);

    /* The journal's heartbeat is up to a minute old, and the agent knows better. */
    const struct table *sweeps = snapshot_table(swept, &sweep_schema);
    if (sweeps && !sources.is_unwritable)
        sources.swept_ms = table_value(sweeps, 0, SWEEP_TIME);
    snapshot_release(swept);
    sources.alerts = present_alerts(site->agent);
    sources.now_ms = clock_wall_ms();

    int err = site_borrow_journal(site, &sources.journal, error) ? -EIO : 0;
    if (!err) {
        err = explain(request, &sources, json, error);
        site_give_journal_back(site, sources.journal);
    }
    json_decref(sources.alerts);
    topology_release(sources.topology);
    return err;
}

static int run_jobs(struct site *site, const struct jobs_request *request, json_t **json,
                    struct error *error)
{
    struct database *database;

    if (site_borrow_journal(site, &database, error))
        return -EIO;

    int err = jobs_list(database, request, site_explain_config(site).shows_users, json, error);
    site_give_journal_back(site, database);
    return err ? -EIO : 0;
}

static struct reply answer(struct site *site, struct parsing *parsing,
                           struct MHD_Connection *connection)
{
    struct error *error = &parsing->error;
    json_t *json = NULL;
    struct buf text = {0};

    if (parsing->err)
        return reply_with_line(MHD_HTTP_BAD_REQUEST, error->text);
    if (!gate_enter(site->inquiries))
        return refuse_at_gate("too many questions about jobs at once; try again\n");

    int err = parsing->is_for_jobs ? run_jobs(site, &parsing->jobs, &json, error)
                                   : run_explain(site, &parsing->explain, &json, error);
    if (!err)
        json_put_rounded(&text, json, DIGITS);
    gate_leave(site->inquiries, 0);
    if (err == -EIO)
        error_format(error, "cannot read the journal: %s", error->text);
    if (err)
        return reply_with_line(err == -ENOENT ? MHD_HTTP_NOT_FOUND
                               : err == -EIO  ? MHD_HTTP_SERVICE_UNAVAILABLE
                                              : MHD_HTTP_BAD_REQUEST,
                               error->text);
    return reply_with_long_json(text_source_of(&text), connection);
}

struct reply answer_job_list(struct site *site, struct MHD_Connection *connection)
{
    struct parsing parsing = {.is_for_jobs = true};

    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, &parsing);
    return answer(site, &parsing, connection);
}

struct reply answer_explain(struct site *site, struct MHD_Connection *connection)
{
    struct parsing parsing = {0};

    if (!(site_enabled(site) & BIT(SOURCE_FABRIC)))
        return refuse_without_fabric();
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, &parsing);
    if (!parsing.err)
        parsing.err = explain_request_check(&parsing.explain, clock_wall_ms(), &parsing.error);

    struct reply reply = answer(site, &parsing, connection);
    event_request_fini(&parsing.explain.events);
    return reply;
}
