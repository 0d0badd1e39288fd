#include "exporter/commands/support/results.h"

#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/text.h"
#include "exporter/commands/support/output.h"

static const struct {
    const char *name;
    const char *title;
    int exit_code;
} statuses[] = {
    [RESULT_OK] = {"ok", "OK", 0},
    [RESULT_WARNING] = {"warning", "WARNING", 1},
    [RESULT_CRITICAL] = {"critical", "CRITICAL", 2},
    [RESULT_UNKNOWN] = {"unknown", "UNKNOWN", 3},
};

enum { SIGNIFICANT_DIGITS = 10 };

void results_add(struct results *results, json_t *row, enum result_status status,
                 const char *reason)
{
    if (!results->rows)
        results->rows = json_array();
    json_object_set_new(row, "status", json_string(statuses[status].name));
    if (*reason)
        json_object_set_new(row, "reason", json_of_printable(reason));
    json_array_append_new(results->rows, row);
    results->counts[status]++;
}

static enum exit_status print(const struct invocation *invocation, enum result_status status,
                              const char *summary, json_t *rows, const struct heading *headings)
{
    struct buf text = {0};

    if (invocation->options[OPTION_RESULTS_JSON]) {
        json_put_rounded(&text,
                         json_pack("{ss so so}", "status", statuses[status].name, "summary",
                                   json_of_printable(summary), "results",
                                   rows ? json_incref(rows) : json_array()),
                         SIGNIFICANT_DIGITS);
        buf_put_char(&text, '\n');
    } else {
        buf_printf(&text, "%s: ", statuses[status].title);
        text_put_printable(&text, summary);
        buf_put_char(&text, '\n');
        if (rows)
            sheet_put_table(rows, headings, &text);
    }
    json_decref(rows);
    /* A reader that wanted only the first line still gets the verdict. */
    return output_print(&text) == EXIT_OK || status != RESULT_OK
               ? (enum exit_status)statuses[status].exit_code
               : EXIT_UNKNOWN;
}

enum exit_status results_print(const struct invocation *invocation, struct results *results,
                               const struct heading headings[MOST_HEADINGS])
{
    enum result_status worst = RESULT_UNKNOWN;
    struct buf summary = {0};

    for (enum result_status status = RESULT_STATUSES; status-- > 0;) {
        if (!results->counts[status])
            continue;
        if (!summary.length)
            worst = status;
        buf_printf(&summary, "%s%zu %s", summary.length ? ", " : "", results->counts[status],
                   statuses[status].name);
    }

    enum exit_status code = print(invocation, worst, buf_str(&summary), results->rows, headings);
    buf_fini(&summary);
    return code;
}

enum exit_status results_refuse(const struct invocation *invocation, const struct error *error)
{
    log_error("%s", error->text);
    return print(invocation, RESULT_UNKNOWN, error->text, NULL, NULL);
}
