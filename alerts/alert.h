/* One alert, and its forms as JSON. */
#pragma once

#include "alerts/rule.h"
#include "collectors/base/buf.h"

#include <jansson.h>

/* Receivers know of an alert exactly while its state is firing. */
enum alert_state { ALERT_PENDING, ALERT_FIRING, ALERT_RESOLVED };

/* An alert's words. The title names what it is about. The last three may be empty. */
enum alert_text { TEXT_TITLE, TEXT_SUMMARY, TEXT_CABLE, TEXT_CAUSE, TEXT_JOBS, ALERT_TEXTS };

/* As annotations and the state file name them. */
extern const char *const alert_text_names[ALERT_TEXTS];

struct alert {
    const struct rule *rule;
    const struct subject *subject;
    char *identity; /* among the rule's alerts on such subjects */
    enum alert_state state;
    json_t *labels;           /* fixed once it fires: receivers know it by them */
    uint64_t fingerprint;     /* of the labels */
    char *texts[ALERT_TEXTS]; /* printable */
    uint64_t active_wall_ms;
    uint64_t fired_wall_ms;

    struct alert_silence {
        uint64_t id; /* 0 if it is not silenced */
        uint64_t end_ms;
        char *reason; /* printable */
    } silence;
    bool is_withheld; /* it would fire but for a silence, and is shown as firing */
    bool is_ignored;  /* since it fired, so it is shown nowhere, and only waits to resolve */
};

static inline bool alert_is_shown_firing(const struct alert *alert)
{
    return !alert->is_ignored && (alert->state == ALERT_FIRING || alert->is_withheld);
}

const char *alert_label(const struct alert *alert, const char *name); /* empty if it has none */
enum severity alert_severity(const struct alert *alert);

/* Appends the template with each ${label} filled in. ${target} is what names it to a command. */
void alert_expand(const struct alert *alert, const char *template, struct buf *out);

/* One of its texts as the state file and the journal keep it. */
json_t *alert_stored_text(const struct alert *alert, enum alert_text text);

/* Writes its texts anew, but for the jobs, for the condition that holds at that place. */
void alert_reword(struct alert *alert, const struct condition *condition, const struct place *at);

/* As /api/v1/alerts lists it. */
json_t *alert_json(const struct alert *alert);

/* As receivers take it: labels, annotations, startsAt, and endsAt once it has resolved. */
json_t *alert_event(const struct alert *alert, uint64_t wall_ms);

/* Adds its row to a table of alert_schema. */
void alert_describe(const struct alert *alert, struct table *table);

uint64_t labels_fingerprint(json_t *labels);

/* RFC 3339, in UTC. */
json_t *json_of_time(uint64_t wall_ms);
