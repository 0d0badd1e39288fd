/* ibwatch report: a period's health, from the journal. */
#include "exporter/report/report.h"
#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "collectors/state/folder.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/past.h"

enum { DIGITS = 14 }; /* enough for a second's outage among 100,000 cables */

static void put_json(json_t *model, struct buf *out)
{
    json_put_rounded(out, json_incref(model), DIGITS);
    buf_put_char(out, '\n');
}

static const char *const formats[] = {"html", "markdown", "json", NULL};
static void (*const writers[])(json_t *, struct buf *) = {report_put_html, report_put_markdown,
                                                          put_json};

static int read_request(const struct invocation *invocation, struct report_request *request,
                        unsigned *format, struct error *error)
{
    const char *format_name = invocation->options[OPTION_REPORT_FORMAT];
    struct event_request times;
    int err = past_read_request(invocation, &times, error);

    *request = (struct report_request){
        invocation->settings.baseline.folder.path, clock_wall_ms(), times.query.since_ms,
        times.query.until_ms, .retention_ms = invocation->settings.alerts.journal.retention_ms};
    event_request_fini(&times);
    if (err)
        return err;
    if (format_name && !parse_choice(format_name, formats, format))
        return error_set(error, "--format: expected html, markdown or json, but got \"%.80s\"",
                         format_name);
    if (request->since_ms >= request->now_ms)
        return error_set(error, "--since: %s is not in the past",
                         text_of_moment(request->since_ms).text);
    if (request->since_ms && request->since_ms == request->until_ms)
        return error_set(error, "--until: the period ends when it starts");
    return 0;
}

static int gather(const struct report_request *request, json_t **model, struct error *error)
{
    struct database *database = NULL;

    if (!state_folder_may_hold(request->folder, JOURNAL_FILE))
        return error_set(error,
                         "there is no " JOURNAL_FILE " that can be read in \"%s\". Give the "
                         "agent's path.state",
                         request->folder);

    int err = database_open(request->folder, DATABASE_READ, &database, error);
    if (!err)
        err = report_gather(database, request, model, error);
    database_close(database);
    return err ? error_set(error, "cannot read %s/" JOURNAL_FILE ": %s", request->folder,
                           error->text)
               : 0;
}

enum exit_status command_report(const struct invocation *invocation)
{
    struct report_request request;
    struct buf text = {0};
    struct error error;
    json_t *model = NULL;
    unsigned format = 0;

    if (read_request(invocation, &request, &format, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }
    if (gather(&request, &model, &error)) {
        log_error("%s", error.text);
        return EXIT_FAILED;
    }
    writers[format](model, &text);
    json_decref(model);
    return output_deliver(invocation, &text);
}
