#include "alerts/alert.h"

#include "alerts/job_list.h"
#include "alerts/phy_rows.h"
#include "alerts/summary.h"
#include "alerts/template.h"
#include "collectors/base/clock.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/schema/agent.h"

#include <time.h>

const char *const alert_text_names[ALERT_TEXTS] = {"title", "summary", "cable", "cause", "jobs"};

void alert_reword(struct alert *alert, const struct condition *condition, const struct place *at)
{
    struct buf texts[TEXT_JOBS] = {0};

    summary_write(alert->subject->title, at, &texts[TEXT_TITLE]);
    summary_write(condition->summary, at, &texts[TEXT_SUMMARY]);
    put_cable_note(at, &texts[TEXT_CABLE]);
    put_cause_note(at, &texts[TEXT_CAUSE]);
    for (enum alert_text text = 0; text < TEXT_JOBS; text++) {
        free(alert->texts[text]);
        alert->texts[text] = mem_strdup(buf_str(&texts[text]));
        buf_fini(&texts[text]);
    }
}

json_t *alert_stored_text(const struct alert *alert, enum alert_text text)
{
    if (text != TEXT_JOBS)
        return json_string(alert->texts[text]);

    char *anonymous = job_words_anonymous(alert->texts[text]);
    json_t *stored = json_string(anonymous);
    free(anonymous);
    return stored;
}

const char *alert_label(const struct alert *alert, const char *name)
{
    return json_text(alert->labels, name);
}

enum severity alert_severity(const struct alert *alert)
{
    return severity_parse(alert_label(alert, "severity"));
}

json_t *json_of_time(uint64_t wall_ms)
{
    time_t seconds = (time_t)(wall_ms / SECOND_MS);
    char text[64] = "";
    struct tm parts;

    if (gmtime_r(&seconds, &parts))
        strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &parts);
    return json_sprintf("%s.%03uZ", text, (unsigned)(wall_ms % SECOND_MS));
}

static void fill_label(const void *context, const char *name, const char *argument, struct buf *out)
{
    const struct alert *alert = context;

    (void)argument;
    if (strcmp(name, "target") == 0 && alert->subject->target)
        alert_expand(alert, alert->subject->target, out);
    else
        buf_put_str(out, alert_label(alert, name));
}

void alert_expand(const struct alert *alert, const char *template, struct buf *out)
{
    template_expand(template, fill_label, alert, out);
}

/* The caller frees it. */
static char *advice_for(const struct alert *alert)
{
    struct buf advice = {0};

    alert_expand(alert, rule_advice(alert->rule, alert_label(alert, "reason")), &advice);
    return buf_str(&advice);
}

static json_t *described(const struct alert *alert)
{
    char *advice = advice_for(alert);
    json_t *annotations =
        json_pack("{ss ss}", "summary", alert->texts[TEXT_SUMMARY], "description", advice);

    free(advice);
    for (enum alert_text text = TEXT_CABLE; text < ALERT_TEXTS; text++)
        if (*alert->texts[text])
            json_object_set_new(annotations, alert_text_names[text],
                                json_string(alert->texts[text]));
    return json_pack("{sO so}", "labels", alert->labels, "annotations", annotations);
}

json_t *alert_json(const struct alert *alert)
{
    json_t *object = described(alert);

    json_object_set_new(object, "state",
                        json_string(alert_is_shown_firing(alert) ? "firing" : "pending"));
    json_object_set_new(object, "activeAt", json_of_time(alert->active_wall_ms));
    if (alert->silence.id)
        json_object_set_new(object, "silencedBy",
                            json_pack("{sI ss so}", "id", (json_int_t)alert->silence.id, "reason",
                                      alert->silence.reason, "endsAt",
                                      json_of_time(alert->silence.end_ms)));
    return object;
}

json_t *alert_event(const struct alert *alert, uint64_t wall_ms)
{
    json_t *object = described(alert);

    json_object_set_new(object, "startsAt", json_of_time(alert->fired_wall_ms));
    /* The clock may have been set back since. */
    if (alert->state == ALERT_RESOLVED)
        json_object_set_new(object, "endsAt", json_of_time(MAX(alert->fired_wall_ms, wall_ms)));
    return object;
}

void alert_describe(const struct alert *alert, struct table *table)
{
    struct row row = table_add_row(table, KEY(text_of_guid(alert->fingerprint).text));
    char *advice = advice_for(alert);

    row_set_label(row, ALERT_LABEL_NAME, alert_label(alert, "alertname"));
    row_set_label(row, ALERT_LABEL_SEVERITY, alert_label(alert, "severity"));
    row_set_label(row, ALERT_LABEL_SUBJECT, alert->texts[TEXT_TITLE]);
    row_set_label(row, ALERT_LABEL_SUMMARY, alert->texts[TEXT_SUMMARY]);
    row_set_label(row, ALERT_LABEL_ADVICE, advice);
    row_set_label(row, ALERT_LABEL_CABLE, alert->texts[TEXT_CABLE]);
    row_set_label(row, ALERT_LABEL_CAUSE, alert->texts[TEXT_CAUSE]);
    row_set_label(row, ALERT_LABEL_JOBS, alert->texts[TEXT_JOBS]);
    row_set(row, ALERT_ACTIVE_TIME, alert->active_wall_ms);
    if (alert->silence.id) {
        row_set(row, ALERT_SILENCED, 1);
        row_set(row, ALERT_SILENCE_END, alert->silence.end_ms);
        row_set_label(row, ALERT_LABEL_SILENCE_REASON, alert->silence.reason);
    }
    free(advice);
}

/* 64-bit FNV-1a of their JSON, in order. */
uint64_t labels_fingerprint(json_t *labels)
{
    char *text = json_dumps(labels, JSON_SORT_KEYS);
    uint64_t hash = UINT64_C(14695981039346656037);

    for (const char *at = text; at && *at; at++)
        hash = (hash ^ (unsigned char)*at) * UINT64_C(1099511628211);
    free(text);
    return hash;
}
