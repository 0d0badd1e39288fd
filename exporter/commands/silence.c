/* ibwatch silence: holds back the alerts of planned work. */
#include "alerts/operations/absence_file.h"
#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/remote.h"
#include "exporter/commands/support/survey.h"

struct request_for_silence {
    uint64_t duration_ms;
    const struct rule *rule;
    const char *reason;
    struct operation silence;
    struct buf what;
    struct buf report;
};

static enum exit_status fail(enum exit_status status, const struct error *error)
{
    log_error("%s", error->text);
    return status;
}

static int read_request(const struct invocation *invocation, struct request_for_silence *request,
                        struct error *error)
{
    const char *duration = invocation->options[OPTION_FOR];
    const char *alert = invocation->options[OPTION_ALERT];
    const char *reason = invocation->options[OPTION_REASON];

    *request = (struct request_for_silence){.rule = alert ? rule_find(alert) : NULL,
                                            .reason = reason ? reason : ""};
    if (!invocation->operand_count || !duration)
        return error_set(
            error, "silence needs a target and --for, as in: ibwatch silence node007 --for 2h");
    if (!parse_duration(duration, &request->duration_ms) || !request->duration_ms ||
        request->duration_ms > LONGEST_SILENCE_MS)
        return error_set(error,
                         "--for: expected a duration with a unit, up to 90d, but got \"%.80s\"",
                         duration);
    if (strlen(request->reason) > LONGEST_REASON)
        return error_set(error, "--reason: longer than the limit of %d bytes", LONGEST_REASON);
    if (alert && !request->rule && rule_nearest(alert))
        return error_set(error, "--alert: there is no alert \"%.80s\"; the nearest is %s", alert,
                         rule_nearest(alert)->name);
    if (alert && !request->rule)
        return error_set(error, "--alert: there is no alert \"%.80s\"", alert);
    return 0;
}

static int add_silence(struct operations *operations, void *context, struct error *error)
{
    struct request_for_silence *request = context;
    size_t targets = request->silence.targets.count;
    struct buf summary = {0};

    for (size_t i = 0; i < operations->count; i++)
        if (operation_silences_at(&operations->items[i], request->silence.time_ms))
            targets += operations->items[i].targets.count;
    if (targets > MOST_OPERATION_TARGETS)
        return error_set(error,
                         "the silences would have more than the limit of %d targets; a hostlist "
                         "such as node[001-512] is one",
                         MOST_OPERATION_TARGETS);

    struct operation *silence = operations_add(operations, request->silence);
    request->silence = (struct operation){0};
    buf_printf(&summary, "Silence %s covers ", text_of_number(silence->id).text);
    if (silence->rule)
        buf_printf(&summary, "%s on ", silence->rule->name);
    put_targets(&silence->targets, &summary);
    buf_printf(&summary, " (%s) for %s", buf_str(&request->what),
               text_of_span(request->duration_ms).text);
    buf_printf(&request->report, "%s, until %s.\n", buf_str(&summary),
               text_of_moment(silence->end_ms).text);
    if (*silence->reason)
        buf_printf(&summary, ": %s", silence->reason);
    silence->summary = buf_str(&summary);
    return 0;
}

static enum exit_status begin_silence(const struct invocation *invocation)
{
    struct request_for_silence request;
    struct survey survey;
    struct error error;

    if (read_request(invocation, &request, &error))
        return fail(EXIT_USAGE, &error);

    enum exit_status status =
        survey_begin(&survey, invocation, (struct survey_order){STATE_READ, false});
    if (status != EXIT_OK)
        return status;
    request.silence = survey_operation(&survey, EVENT_SILENCED, request.reason, &request.what);
    request.silence.end_ms += request.duration_ms;
    request.silence.rule = request.rule;
    survey_end(&survey);
    status = operations_change(&invocation->settings, add_silence, &request, &error)
                 ? fail(EXIT_FAILED, &error)
                 : output_print(&request.report);
    operation_fini(&request.silence);
    buf_fini(&request.what);
    buf_fini(&request.report);
    return status;
}

static int cut_short(struct operations *operations, void *context, struct error *error)
{
    const uint64_t id = *(const uint64_t *)context;
    const uint64_t now_ms = clock_wall_ms();

    for (size_t i = 0; i < operations->count; i++) {
        struct operation *silence = &operations->items[i];
        struct buf summary = {0};

        if (silence->id != id || !operation_silences_at(silence, now_ms))
            continue;
        silence->end_ms = now_ms;
        /* The clock may have been set back. */
        silence->time_ms = MIN(silence->time_ms, now_ms);
        buf_printf(&summary, "Silence %s of ", text_of_number(id).text);
        put_targets(&silence->targets, &summary);
        buf_put_str(&summary, " was ended early");
        operations_add(operations, (struct operation){.kind = EVENT_SILENCED,
                                                      now_ms,
                                                      now_ms,
                                                      .reason = mem_strdup(""),
                                                      buf_str(&summary),
                                                      mem_strdup(silence->places)});
        return 0;
    }
    return error_set(error, "there is no silence %s, or it has ended; see ibwatch silence --list",
                     text_of_number(id).text);
}

static enum exit_status end_silence(const struct invocation *invocation)
{
    struct buf report = {0};
    struct error error;
    uint64_t id;

    if (!parse_u64(invocation->options[OPTION_END], &id)) {
        log_error("--end: expected the number of a silence, but got \"%.80s\"",
                  invocation->options[OPTION_END]);
        return EXIT_USAGE;
    }
    if (silence_is_slurms(id)) {
        log_error("silence %s is Slurm's, and ends when Slurm expects its nodes to be up",
                  text_of_number(id).text);
        return EXIT_FAILED;
    }
    if (operations_change(&invocation->settings, cut_short, &id, &error))
        return fail(EXIT_FAILED, &error);
    buf_printf(&report, "Silence %s has ended.\n", text_of_number(id).text);
    return output_print(&report);
}

static int get_silences(const struct invocation *invocation, json_t **list, struct error *error)
{
    const struct settings *settings = &invocation->settings;
    const char *url = invocation->options[OPTION_URL];

    if (url)
        return remote_get(settings, url, (struct remote_route){"silences", "silences"}, "", list,
                          error);

    struct operations *operations = operations_read(&settings->baseline.folder);
    bool is_lost = state_store_is_lost(operations->store);
    if (*settings->jobs.address)
        absence_file_read(&operations->absences, settings->baseline.folder.path);
    *list = is_lost ? NULL : operations_silences_json(operations, clock_wall_ms());
    operations_free(operations);
    return is_lost
               ? error_set(error, "cannot read %s/" OPERATIONS_FILE, settings->baseline.folder.path)
               : 0;
}

static void put_silence(json_t *silence, struct buf *out)
{
    json_t *targets = json_object_get(silence, "targets");
    const char *alert = text_after(json_text(silence, "alert"), RULE_PREFIX);
    struct buf line = {0};
    uint64_t end_ms;

    if (json_object_get(silence, "absence"))
        buf_printf(&line, "%-4s  %-19s  ", "-", "Slurm says so");
    else
        buf_printf(&line, "%-4" JSON_INTEGER_FORMAT "  %-19s  ",
                   json_integer_value(json_object_get(silence, "id")),
                   parse_moment(json_text(silence, "endsAt"), 0, &end_ms)
                       ? text_of_moment(end_ms).text
                       : "");
    if (alert)
        buf_printf(&line, "%s on ", alert);
    for (size_t i = 0; json_is_string(json_array_get(targets, i)); i++)
        buf_printf(&line, "%s%s", i ? ", " : "", json_string_value(json_array_get(targets, i)));
    if (*json_text(silence, "reason"))
        buf_printf(&line, ": %s", json_text(silence, "reason"));
    text_put_printable(out, buf_str(&line));
    buf_put_char(out, '\n');
    buf_fini(&line);
}

static enum exit_status list_silences(const struct invocation *invocation)
{
    struct buf text = {0};
    struct error error;
    json_t *list;

    if (get_silences(invocation, &list, &error))
        return fail(EXIT_FAILED, &error);

    json_t *silences = json_object_get(list, "silences");
    if (invocation->options[OPTION_SILENCES_JSON]) {
        json_put(&text, json_incref(list));
        buf_put_char(&text, '\n');
    } else {
        buf_put_str(&text, json_array_size(silences)
                               ? "ID    UNTIL                TARGETS AND REASON\n"
                               : "Nothing is silenced.\n");
        for (size_t i = 0; i < json_array_size(silences); i++)
            put_silence(json_array_get(silences, i), &text);
    }
    json_decref(list);
    return output_print(&text);
}

enum exit_status command_silence(const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    bool begins = invocation->operand_count || options[OPTION_FOR] || options[OPTION_REASON] ||
                  options[OPTION_ALERT];

    if (begins + !!options[OPTION_LIST] + !!options[OPTION_END] > 1) {
        log_error("silence takes either targets, or --list, or --end");
        return EXIT_USAGE;
    }
    if (!options[OPTION_LIST] && (options[OPTION_URL] || options[OPTION_SILENCES_JSON])) {
        log_error("--url and --json go only with --list: HTTP changes nothing, so run silence on "
                  "the agent's host");
        return EXIT_USAGE;
    }
    if (options[OPTION_LIST])
        return list_silences(invocation);
    return options[OPTION_END] ? end_silence(invocation) : begin_silence(invocation);
}
