/* ibwatch explain: was it the network? */
#include "exporter/explain/explain.h"
#include "alerts/state_file.h"
#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/moment.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/past.h"
#include "exporter/commands/support/remote.h"
#include "exporter/commands/support/verdict.h"
#include "exporter/report/figures.h"
#include "exporter/sheet.h"

static int read_request(const struct invocation *invocation, struct explain_request *request,
                        struct error *error)
{
    const char *job = invocation->options[OPTION_JOB];

    if (past_read_request(invocation, &request->events, error) ||
        (job && job_id_take("--job", job, &request->job, error)))
        return -EINVAL;
    return explain_request_check(request, clock_wall_ms(), error);
}

/* An agent that has never had an alert has no file. */
static json_t *read_alerts(const char *folder)
{
    json_t *firing = NULL;
    struct error error;
    int err = alert_state_read_firing(folder, &firing, &error);

    if (err && err != -ENOENT)
        log_warning("cannot use %s/" ALERTS_FILE ": %s", folder, error.text);
    return firing || (err && err != -ENOENT) ? firing : json_array();
}

/* Whatever the settings say, the forwarding tables are read, and Slurm is not asked. */
static int sweep_with_routes(struct agent *agent, const struct settings *given, struct error *error)
{
    const struct agent_purpose purpose = {
        .state = STATE_READ,
        .fabric = FABRIC_ON,
        .fabric_use.declaration = DECLARATION_TRIED,
    };
    struct settings settings = *given;

    settings.jobs.address = "";
    for (size_t i = 0; i < READER_GROUPS; i++)
        settings.readers[i].enabled = i == READERS_ROUTES;
    if (one_shot_start(agent, &settings, purpose, error))
        return -EINVAL;
    one_shot_sweep(agent);
    one_shot_read(agent);
    return 0;
}

static int explain_here(const struct invocation *invocation, const struct explain_request *request,
                        json_t **json, struct error *error)
{
    const struct settings *settings = &invocation->settings;
    const char *folder = settings->baseline.folder.path;
    struct agent agent;
    struct past past;

    if (past_open(invocation, &past, error))
        return -EINVAL;

    int err = sweep_with_routes(&agent, settings, error);
    if (!err) {
        const struct explain_sources sources = {settings->web.explain, past.database,
                                                fabric_service_topology(agent.fabric, NULL),
                                                read_alerts(folder), .now_ms = clock_wall_ms()};

        err = explain(request, &sources, json, error);
        json_decref(sources.alerts);
        topology_release(sources.topology);
        agent_fini(&agent);
    }
    past_close(&past);
    return err == -EIO
               ? error_set(error, "cannot read %s/" JOURNAL_FILE ": %s", folder, error->text)
               : err;
}

static int ask_agent(const struct invocation *invocation, const struct explain_request *request,
                     json_t **json, struct error *error)
{
    struct buf query = {0};

    explain_request_put(request, &query);

    int err =
        remote_get(&invocation->settings, invocation->options[OPTION_URL],
                   (struct remote_route){"explain", "findings"}, buf_str(&query), json, error);
    buf_fini(&query);
    return err;
}

/* "4711 (ada, train)", as in an alert. */
static void put_job(json_t *job, struct buf *out)
{
    const char *name = json_text(job, "name");
    const char *user = json_text(job, "user");

    buf_put_str(out, job_json_name(job).text);
    if (*name || *user)
        buf_printf(out, " (%s%s%s)", user, *name && *user ? ", " : "", name);
}

static void put_heading(json_t *explanation, struct buf *out)
{
    json_t *job = json_object_get(explanation, "job");
    const char *hosts = json_text(job ? job : explanation, "hosts");
    struct buf line = {0};

    if (job) {
        buf_put_str(&line, "Job ");
        put_job(job, &line);
        buf_put_str(&line, json_object_get(job, "end") ? " ran on " : " runs on ");
    } else {
        buf_put_str(&line, "Hosts: ");
    }
    buf_printf(&line, "%s. The period is from %s to %s.",
               *hosts ? hosts : json_text(explanation, "unmatched"),
               text_of_moment(moment_in(explanation, "since")).text,
               text_of_moment(moment_in(explanation, "until")).text);
    verdict_put_line(out, "", buf_str(&line));
    buf_fini(&line);
}

static json_t *cell_of_length(json_t *finding)
{
    uint64_t time_ms = moment_in(finding, "time");
    uint64_t end_ms = moment_in(finding, "end");

    if (json_object_get(finding, "ongoing"))
        return json_string("ongoing");
    if (!end_ms)
        return json_string("");
    return json_sprintf("%s%s", json_object_get(finding, "earlier") ? "over " : "",
                        text_of_span(MAX(end_ms - MIN(time_ms, end_ms), SECOND_MS)).text);
}

static json_t *cell_of_words(json_t *finding)
{
    json_t *sharers = json_object_get(finding, "shared_with");
    struct buf words = {0};
    json_t *job;
    size_t i;

    buf_put_str(&words, json_text(finding, "summary"));
    json_array_foreach(sharers, i, job) {
        buf_printf(&words, "%s %sjob ", i ? "," : "; shared with",
                   strcmp(json_text(job, "use"), "possible") == 0 ? "perhaps " : "");
        put_job(job, &words);
    }

    json_t *cell = json_of_printable(buf_str(&words));
    buf_fini(&words);
    return cell;
}

static void put_findings(json_t *findings, struct buf *out)
{
    static const struct heading headings[MOST_HEADINGS] = {{"SEVERITY", "severity"},
                                                           {"TIME", "time"},
                                                           {"FOR", "length"},
                                                           {"USE", "use"},
                                                           {"FINDING", "words"}};
    json_t *rows = json_array();
    json_t *finding;
    size_t i;

    json_array_foreach(findings, i, finding)
        json_array_append_new(
            rows,
            json_pack("{ss so so ss so}", "severity", json_text(finding, "severity"), "time",
                      json_sprintf("%s%s", json_object_get(finding, "earlier") ? "before " : "",
                                   text_of_moment(moment_in(finding, "time")).text),
                      "length", cell_of_length(finding), "use", json_text(finding, "use"), "words",
                      cell_of_words(finding)));
    if (json_array_size(rows)) {
        buf_put_char(out, '\n');
        sheet_put_table(rows, headings, out);
    }
    json_decref(rows);
}

static void put_text(json_t *explanation, struct buf *out)
{
    static const char *const lists[] = {"unknowns", "notes"};
    uint64_t omitted = count_in(explanation, "omitted");
    const char *lead = "\n";
    json_t *remark;
    size_t i;

    put_heading(explanation, out);
    put_findings(json_object_get(explanation, "findings"), out);
    if (omitted)
        buf_printf(out, "Lesser findings that are not listed: %s\n", text_of_count(omitted).text);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        json_array_foreach(json_object_get(explanation, lists[list]), i, remark) {
            const char *text = json_is_string(remark) ? json_string_value(remark) : "";

            if (strstr(json_text(explanation, "summary"), text))
                continue;
            verdict_put_line(out, lead, text);
            lead = "";
        }
    }
}

enum exit_status command_explain(const struct invocation *invocation)
{
    struct explain_request request = {0};
    json_t *explanation = NULL;
    struct error error;
    int err = read_request(invocation, &request, &error);

    if (!err && invocation->options[OPTION_URL])
        err = ask_agent(invocation, &request, &explanation, &error);
    else if (!err)
        err = explain_here(invocation, &request, &explanation, &error);
    event_request_fini(&request.events);
    return err ? verdict_refuse(invocation, &error)
               : verdict_print(invocation, explanation, put_text);
}
