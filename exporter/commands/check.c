/* ibwatch check: the alerts that hold now, as a monitoring plug-in reports them. */
#include "alerts/operations/absences.h"
#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/moment.h"
#include "exporter/api/blindness.h"
#include "exporter/api/concerns.h"
#include "exporter/bundle/bundle.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/judge.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/remote.h"
#include "exporter/commands/support/scope.h"
#include "exporter/unmatched.h"

enum verdict { CHECK_OK, CHECK_WARNING, CHECK_CRITICAL, CHECK_UNKNOWN = EXIT_UNKNOWN };

/* Slurm may have thousands of hosts powered down. */
enum { MOST_LISTED_OF_SLURM = 10 };

static int collect_here(const struct settings *settings, const bool *takes, uint64_t pause_ms,
                        json_t **report, struct error *error)
{
    const struct agent_purpose purpose = {
        .state = STATE_READ,
        .reads_afresh = true,
        .fabric = !takes[SCOPE_FABRIC] ? FABRIC_OFF
                  : takes[SCOPE_HOST]  ? FABRIC_AS_SET
                                       : FABRIC_ON,
        .fabric_use.declaration = DECLARATION_TRIED,
    };
    struct agent agent;

    if (one_shot_start(&agent, settings, purpose, error))
        return -EINVAL;
    *report = judge_afresh(&agent, settings, pause_ms);
    if (takes[SCOPE_HOST] != takes[SCOPE_FABRIC]) {
        struct alert_input input = agent_alert_input(&agent);

        concerns_add(*report, &input);
        json_object_set_new(*report, "unknownIn", blindness_by_scope(&input));
        alert_input_release(input);
    }
    unmatched_targets_warn(&agent, settings);
    agent_fini(&agent);
    return 0;
}

static int get_report(const struct invocation *invocation, json_t **report, struct error *error)
{
    const char *url = invocation->options[OPTION_URL];
    const char *scope = invocation->options[OPTION_CHECK_SCOPE];
    bool takes[SCOPE_FLEET];
    uint64_t pause_ms = 0;
    int err = 0;

    if (scope_read(scope, takes, error) || judge_read_pause(invocation, &pause_ms, error))
        return -EINVAL;
    if (invocation->bundle)
        *report =
            scope ? json_incref(invocation->bundle->health) : bundle_alerts(invocation->bundle);
    else if (url)
        err = remote_get(&invocation->settings, url,
                         (struct remote_route){scope ? "health" : "alerts", "alerts"}, "", report,
                         error);
    else
        err = collect_here(&invocation->settings, takes, pause_ms, report, error);
    if (!err && scope)
        *report = concerns_narrow(*report, takes[SCOPE_HOST] ? SCOPE_HOST : SCOPE_FABRIC);
    return err;
}

static enum severity severity_if_firing(json_t *alert)
{
    return strcmp(json_text(alert, "state"), "firing") == 0
               ? severity_parse(json_text_under(alert, "labels", "severity"))
               : SEVERITY_OF_RULE;
}

/* To Nagios, what follows a | is performance data. */
static void put_text(struct buf *out, const char *text)
{
    struct buf printable = {0};

    text_put_printable(&printable, text);
    for (const char *at = buf_str(&printable); *at; at++)
        buf_printf(out, *at == '|' ? "\\x%02x" : "%c", *at);
    buf_fini(&printable);
}

struct findings {
    size_t counts[SEVERITY_CRITICAL + 1]; /* the first is of those that are pending */
    size_t silenced;
    json_t *worst;
    enum verdict verdict;
};

static struct findings weigh(json_t *report)
{
    struct findings findings = {0};
    json_t *alert;
    size_t i;

    json_array_foreach(json_object_get(report, "alerts"), i, alert) {
        if (json_object_get(alert, "silencedBy")) {
            findings.silenced++;
            continue;
        }
        findings.counts[severity_if_firing(alert)]++;
        if (severity_if_firing(alert) > severity_if_firing(findings.worst))
            findings.worst = alert;
    }
    if (findings.counts[SEVERITY_CRITICAL])
        findings.verdict = CHECK_CRITICAL;
    else if (json_object_get(report, "unknown"))
        findings.verdict = CHECK_UNKNOWN;
    else
        findings.verdict = findings.counts[SEVERITY_WARNING] ? CHECK_WARNING : CHECK_OK;
    return findings;
}

/* It names the worst finding, as Slurm and NHC keep only this line. */
static void put_status(json_t *report, const struct findings *findings, struct buf *out)
{
    static const char *const words[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
    size_t faults = findings->counts[SEVERITY_CRITICAL] + findings->counts[SEVERITY_WARNING];

    buf_printf(out, "%s: ", words[findings->verdict]);
    if (findings->verdict == CHECK_UNKNOWN)
        put_text(out, json_text(report, "unknown"));
    else
        put_text(out, faults ? json_text_under(findings->worst, "annotations", "summary")
                      : findings->silenced ? "no fault found outside silences"
                                           : "no fault found");
    if (faults > 1 && findings->verdict != CHECK_UNKNOWN)
        buf_printf(out, " (and %zu more)", faults - 1);
    if (findings->counts[SEVERITY_OF_RULE])
        buf_printf(out, " (%zu pending)", findings->counts[SEVERITY_OF_RULE]);
    if (findings->silenced)
        buf_printf(out, " (%zu silenced)", findings->silenced);
    buf_put_char(out, '\n');
}

static void put_note(struct buf *out, const char *lead, const char *text, const char *ending)
{
    if (!*text)
        return;
    buf_put_str(out, lead);
    put_text(out, text);
    buf_put_str(out, ending);
}

static void put_silence(json_t *silence, struct buf *out)
{
    json_int_t id = json_integer_value(json_object_get(silence, "id"));
    uint64_t end_ms;

    buf_printf(out, "Silence %" JSON_INTEGER_FORMAT, id);
    /* Nobody knows when one of Slurm's will end. */
    if (!silence_is_slurms((uint64_t)id) && parse_moment(json_text(silence, "endsAt"), 0, &end_ms))
        buf_printf(out, " lasts until %s", text_of_moment(end_ms).text);
    put_note(out, ": ", json_text(silence, "reason"), "");
    buf_put_char(out, '.');
}

static void put_findings(json_t *report, bool silenced, struct buf *out)
{
    size_t of_slurm = 0;
    json_t *alert;
    size_t i;

    json_array_foreach(json_object_get(report, "alerts"), i, alert) {
        json_t *silence = json_object_get(alert, "silencedBy");

        if (silenced ? !silence : silence || !severity_if_firing(alert))
            continue;
        if (silence_is_slurms((uint64_t)json_integer_value(json_object_get(silence, "id"))) &&
            ++of_slurm > MOST_LISTED_OF_SLURM)
            continue;
        buf_printf(out, "%s ", silence ? "silenced" : severity_name(severity_if_firing(alert)));
        put_text(out, json_text_under(alert, "labels", "alertname"));
        buf_put_str(out, ": ");
        put_text(out, json_text_under(alert, "annotations", "summary"));
        buf_put_str(out, ". ");
        if (silence)
            put_silence(silence, out);
        else
            put_text(out, json_text_under(alert, "annotations", "description"));
        put_note(out, " Cable: ", json_text_under(alert, "annotations", "cable"), ".");
        put_note(out, " ", json_text_under(alert, "annotations", "cause"), "");
        put_note(out, " Jobs: ", json_text_under(alert, "annotations", "jobs"), ".");
        buf_put_char(out, '\n');
    }
    if (of_slurm > MOST_LISTED_OF_SLURM)
        buf_printf(out, "silenced by Slurm: %zu more, which --json lists.\n",
                   of_slurm - MOST_LISTED_OF_SLURM);
}

/* Takes over the report. */
static enum exit_status print_report(const struct invocation *invocation, json_t *report)
{
    struct findings findings = weigh(report);
    struct buf text = {0};

    if (invocation->options[OPTION_JSON]) {
        json_put(&text, json_incref(report));
        buf_put_char(&text, '\n');
    } else {
        put_status(report, &findings, &text);
        put_findings(report, false, &text);
        put_findings(report, true, &text);
    }
    json_decref(report);
    /* A reader that wanted only the first line still gets the verdict. */
    return output_print(&text) == EXIT_OK || findings.verdict != CHECK_OK
               ? (enum exit_status)findings.verdict
               : EXIT_UNKNOWN;
}

enum exit_status command_check_refuse(const struct invocation *invocation,
                                      const struct error *error)
{
    log_error("%s", error->text);
    return print_report(invocation,
                        json_pack("{s[] so}", "alerts", "unknown", json_of_printable(error->text)));
}

enum exit_status command_check(const struct invocation *invocation)
{
    json_t *report = NULL;
    struct error error;

    if (get_report(invocation, &report, &error) == 0)
        return print_report(invocation, report);
    return command_check_refuse(invocation, &error);
}
