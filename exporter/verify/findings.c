#include "exporter/verify/findings.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "exporter/sheet.h"

/* One cause, such as a missing subnet manager, can leave every cable unchecked. */
enum { MOST_UNCHECKED_IN_TABLE = 20 };

static const struct {
    const char *name;
    const char *after_count;
    enum plan_verdict verdict;
} problems[PROBLEM_COUNT] = {
    [PROBLEM_MISSING] = {"missing", "missing", PLAN_CRITICAL},
    [PROBLEM_MISCABLED] = {"miscabled", "miscabled", PLAN_CRITICAL},
    [PROBLEM_EXTRA] = {"extra", "extra", PLAN_WARNING},
    [PROBLEM_SLOW] = {"slow", "slow", PLAN_WARNING},
    [PROBLEM_ERRORS] = {"errors", "with errors", PLAN_WARNING},
    [PROBLEM_AMBIGUOUS] = {"ambiguous", "with an ambiguous name", PLAN_UNKNOWN},
    [PROBLEM_UNCHECKED] = {"unchecked", "not checked in full", PLAN_UNKNOWN},
};

static const struct {
    const char *word;
    const char *name;
    unsigned weight;
} verdicts[] = {
    [PLAN_OK] = {"OK", "ok", 0},
    [PLAN_WARNING] = {"WARNING", "warning", 1},
    [PLAN_UNKNOWN] = {"UNKNOWN", "unknown", 2},
    [PLAN_CRITICAL] = {"CRITICAL", "critical", 3},
};

void findings_add(struct findings *findings, struct finding finding)
{
    findings->items =
        mem_grow(findings->items, &findings->capacity, findings->count + 1, sizeof(finding));
    findings->items[findings->count++] = finding;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *one = left;
    const struct finding *other = right;
    int order = one->is_on_host - other->is_on_host;

    if (!order)
        order = strverscmp(one->node, other->node);
    if (!order)
        order = (int)one->port - (int)other->port;
    if (!order)
        order = (int)one->problem - (int)other->problem;
    return order ? order : strcmp(one->expected, other->expected);
}

void findings_sort(struct findings *findings)
{
    if (findings->count)
        qsort(findings->items, findings->count, sizeof(*findings->items), compare_findings);
}

void findings_fini(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].node);
        free(findings->items[i].expected);
        free(findings->items[i].found);
    }
    free(findings->items);
    free(findings->unknown);
}

enum plan_verdict findings_verdict(const struct findings *findings)
{
    enum plan_verdict worst = findings->unknown ? PLAN_UNKNOWN : PLAN_OK;

    for (size_t i = 0; i < findings->count; i++) {
        enum plan_verdict verdict = problems[findings->items[i].problem].verdict;

        if (verdicts[verdict].weight > verdicts[worst].weight)
            worst = verdict;
    }
    return worst;
}

static bool is_fault(const struct finding *finding)
{
    return problems[finding->problem].verdict != PLAN_UNKNOWN;
}

static void put_summary(const struct findings *findings, struct buf *out)
{
    size_t counts[PROBLEM_COUNT] = {0};
    const char *separator = " Found: ";

    for (size_t i = 0; i < findings->count; i++)
        counts[findings->items[i].problem]++;
    buf_printf(out, "%s:", verdicts[findings_verdict(findings)].word);
    if (findings->unknown) {
        buf_put_char(out, ' ');
        text_put_printable(out, findings->unknown);
        buf_put_char(out, '.');
    }
    if (findings->planned)
        buf_printf(out, " %s of %s planned %s correct.", text_of_count(findings->correct).text,
                   text_of_count(findings->planned).text,
                   findings->planned == 1 ? "cable is" : "cables are");
    for (enum problem problem = 0; problem < PROBLEM_COUNT; problem++) {
        if (!counts[problem])
            continue;
        buf_printf(out, "%s%s %s", separator, text_of_count(counts[problem]).text,
                   problems[problem].after_count);
        separator = ", ";
    }
    buf_put_str(out, findings->count ? "." : "");
}

static json_t *row_of(const struct finding *finding)
{
    /* clang-format off */
    return json_pack("{ss so si so so so*}",
        "problem", problems[finding->problem].name,
        "node", json_of_printable(finding->node),
        "port", (int)finding->port,
        "expected", json_of_printable(finding->expected),
        "found", json_of_printable(finding->found),
        "guid", finding->guid ? json_string(text_of_guid(finding->guid).text) : NULL);
    /* clang-format on */
}

void findings_put_table(const struct findings *findings, struct buf *out)
{
    static const struct heading headings[MOST_HEADINGS] = {
        {"NODE", "node"},         {"PORT", "port"},   {"PROBLEM", "problem"},
        {"EXPECTED", "expected"}, {"FOUND", "found"},
    };
    json_t *rows = json_array();
    size_t unchecked = 0;

    for (size_t i = 0; i < findings->count; i++)
        if (is_fault(&findings->items[i]) || unchecked++ < MOST_UNCHECKED_IN_TABLE)
            json_array_append_new(rows, row_of(&findings->items[i]));
    put_summary(findings, out);
    buf_put_char(out, '\n');
    if (findings->count)
        sheet_put_table(rows, headings, out);
    if (unchecked > MOST_UNCHECKED_IN_TABLE)
        buf_printf(out,
                   "The table has only %d of the %s cables that could not be checked. "
                   "--format csv lists them all.\n",
                   MOST_UNCHECKED_IN_TABLE, text_of_count(unchecked).text);
    json_decref(rows);
}

void findings_put_csv(const struct findings *findings, struct buf *out)
{
    static const char *const columns[] = {"problem", "node", "port", "expected", "found", "guid"};
    json_t *rows = json_array();

    /* A file with only its header would read as an all-clear. */
    if (findings->unknown)
        json_array_append_new(rows,
                              json_pack("{ss so}", "problem", problems[PROBLEM_UNCHECKED].name,
                                        "found", json_of_printable(findings->unknown)));
    for (size_t i = 0; i < findings->count; i++)
        json_array_append_new(rows, row_of(&findings->items[i]));
    sheet_put_csv(rows, columns, COUNT_OF(columns), out);
    json_decref(rows);
}

void findings_put_json(const struct findings *findings, struct buf *out)
{
    json_t *faults = json_array();
    json_t *unchecked = json_array();

    for (size_t i = 0; i < findings->count; i++)
        json_array_append_new(is_fault(&findings->items[i]) ? faults : unchecked,
                              row_of(&findings->items[i]));
    /* clang-format off */
    json_put(out, json_pack("{ss sI sI so so so*}",
        "status", verdicts[findings_verdict(findings)].name,
        "planned", (json_int_t)findings->planned,
        "correct", (json_int_t)findings->correct,
        "findings", faults,
        "unchecked", unchecked,
        "unknown", findings->unknown ? json_of_printable(findings->unknown) : NULL));
    /* clang-format on */
    buf_put_char(out, '\n');
}
