/* ibwatch trace: the route between two targets and back, with each link's health. */
#include "exporter/trace/trace.h"
#include "collectors/base/clock.h"
#include "collectors/base/json.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/judge.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/remote.h"
#include "exporter/commands/support/verdict.h"
#include "exporter/sheet.h"

/* Stalls and rising errors show only between two readings. */
enum { PAUSE_MS = 500 };

/* No reader runs, whatever the settings say: the routes collector would read every table. */
static int trace_here(const struct invocation *invocation, json_t **json, struct error *error)
{
    const struct agent_purpose purpose = {
        .state = STATE_READ,
        .fabric = FABRIC_ON,
        .fabric_use.declaration = DECLARATION_TRIED,
    };
    struct agent agent;
    struct trace trace;

    if (one_shot_start(&agent, &invocation->settings, purpose, error))
        return -EINVAL;

    struct judge judge = judge_new(&invocation->settings);
    int err = one_shot_sweep(&agent);
    runner_refresh(agent.runner, ALL_SOURCES);
    judge_look(judge, &agent);
    if (!err) {
        clock_sleep_ms(PAUSE_MS);
        one_shot_sweep(&agent);
        judge_look(judge, &agent);
    }
    err = trace_run(&agent, alert_engine_json(judge.engine), invocation->operands, &trace, error);
    if (err == -ENETDOWN)
        error_format(error, "the fabric cannot be seen from here; --url asks a running agent");
    *json = trace.json;
    judge_free(judge);
    agent_fini(&agent);
    return err;
}

static int ask_agent(const struct invocation *invocation, json_t **json, struct error *error)
{
    struct buf query = {0};

    buf_put_str(&query, "from=");
    text_put_percent_encoded(&query, invocation->operands[0]);
    buf_put_str(&query, "&to=");
    text_put_percent_encoded(&query, invocation->operands[1]);

    int err = remote_get(&invocation->settings, invocation->options[OPTION_URL],
                         (struct remote_route){"trace", "forward"}, buf_str(&query), json, error);
    buf_fini(&query);
    return err;
}

static json_t *cell_of_place(json_t *place)
{
    return place ? json_sprintf("%s port %" JSON_INTEGER_FORMAT, json_text(place, "node"),
                                json_integer_value(json_object_get(place, "port")))
                 : json_string("-");
}

static json_t *cell_of_rate(json_t *hop)
{
    if (strcmp(json_text(hop, "state"), "active") != 0 || !*json_text(hop, "link"))
        return json_string(json_text(hop, "state"));
    return json_sprintf("%s, %.4g Gb/s", json_text(hop, "link"),
                        json_number_value(json_object_get(hop, "rate_bytes_per_second")) * 8e-9);
}

static json_t *cell_of_errors(json_t *hop)
{
    json_t *errors = json_object_get(hop, "errors");
    double rate = json_number_value(json_object_get(hop, "errors_per_second"));

    if (!errors)
        return json_string("-");
    return rate > 0 ? json_sprintf("%" JSON_INTEGER_FORMAT " (+%.3g/s)", json_integer_value(errors),
                                   rate)
                    : json_incref(errors);
}

/* A port whose tick has no known length can only be said to wait. */
static json_t *cell_of_stalls(json_t *hop)
{
    json_t *share = json_object_get(hop, "stalled_ratio");

    if (share)
        return json_sprintf("%.3g%%", 100 * json_number_value(share));
    return json_string(json_number_value(json_object_get(hop, "transmit_wait_ticks_per_second")) > 0
                           ? "some"
                           : "-");
}

/* Adds a line for each of the hop's alerts to `lines`, unless the line is there already. */
static json_t *cell_of_alerts(json_t *hop, struct names *lines)
{
    struct buf names = {0};
    struct buf line = {0};
    json_t *alert;
    size_t i;

    json_array_foreach(json_object_get(hop, "alerts"), i, alert) {
        json_t *labels = json_object_get(alert, "labels");
        const char *name = text_after(json_text(labels, "alertname"), RULE_PREFIX);

        buf_printf(&names, "%s%s", i ? ", " : "", name ? name : "");
        line.length = 0;
        buf_printf(&line, "%s %s: %s.",
                   json_object_get(alert, "silencedBy") ? "silenced"
                                                        : json_text(labels, "severity"),
                   json_text(labels, "alertname"),
                   json_text(json_object_get(alert, "annotations"), "summary"));
        if (!names_contain(lines, buf_str(&line)))
            names_add(lines, buf_str(&line), 0);
    }

    json_t *cell = json_string(buf_str(&names));
    buf_fini(&line);
    buf_fini(&names);
    return cell;
}

static void put_route(json_t *trace, const char *direction, const char *lead, struct names *alerts,
                      struct buf *out)
{
    static const struct heading headings[MOST_HEADINGS] = {
        {"HOP", "hop"},       {"FROM", "from"},       {"TO", "to"},         {"RATE", "rate"},
        {"ERRORS", "errors"}, {"STALLED", "stalled"}, {"ALERTS", "alerts"},
    };
    json_t *rows = json_array();
    json_t *hop;
    size_t i;

    json_array_foreach(json_object_get(trace, direction), i, hop)
        json_array_append_new(
            rows, json_pack("{sI so so so so so so}", "hop", (json_int_t)i + 1, "from",
                            cell_of_place(hop), "to", cell_of_place(json_object_get(hop, "peer")),
                            "rate", cell_of_rate(hop), "errors", cell_of_errors(hop), "stalled",
                            cell_of_stalls(hop), "alerts", cell_of_alerts(hop, alerts)));
    verdict_put_line(
        out, lead,
        json_text(json_object_get(json_object_get(trace, "outcomes"), direction), "summary"));
    if (json_array_size(rows))
        sheet_put_table(rows, headings, out);
    json_decref(rows);
}

static void put_text(json_t *trace, struct buf *out)
{
    struct names remarks = {0};
    json_t *note;
    size_t i;

    put_route(trace, "forward", "\nThere: ", &remarks, out);
    put_route(trace, "back", "\nBack: ", &remarks, out);
    json_array_foreach(json_object_get(trace, "notes"), i, note)
        names_add(&remarks, json_is_string(note) ? json_string_value(note) : "", 0);
    for (i = 0; i < remarks.count; i++)
        verdict_put_line(out, i ? "" : "\n", remarks.items[i].text);
    names_fini(&remarks);
}

enum exit_status command_trace(const struct invocation *invocation)
{
    json_t *trace = NULL;
    struct error error;
    int err;

    if (invocation->operand_count != 2)
        err = error_set(&error, "trace needs two targets, as in ibwatch trace node007 node130");
    else if (invocation->options[OPTION_URL])
        err = ask_agent(invocation, &trace, &error);
    else
        err = trace_here(invocation, &trace, &error);
    return err ? verdict_refuse(invocation, &error) : verdict_print(invocation, trace, put_text);
}
