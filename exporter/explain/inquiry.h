/* The making of one explanation, as its parts share it. */
#pragma once

#include "alerts/journal/known.h"
#include "alerts/rule.h"
#include "exporter/explain/explain.h"
#include "exporter/explain/party.h"
#include "exporter/report/lookup.h"

#define UNENDED UINT64_MAX

/* What an alert says about the traffic of the time in which it fires. */
enum bearing {
    BEARING_FAULT,  /* the fault lasts for as long as the alert */
    BEARING_ECHO,   /* the alert outlasts its events, and only says that they were serious */
    BEARING_SLIGHT, /* the traffic passes all the same */
    BEARING_BLIND,  /* a fault would not have shown */
    BEARING_REMARK, /* some of ibwatch's readings are missing */
};

/* What one event or alert says of one place. */
struct clue {
    enum event_kind kind;
    const struct rule *rule; /* NULL unless it is of an alert */
    struct spots place;      /* zeroed for a whole subnet */
    enum use use;
    struct span span; /* from 0 if its start is not known; of no length for a moment */
    enum severity severity;
    double weight;       /* its errors, or the seconds of the period that it lost to waiting */
    uint64_t event_id;   /* 0 for an alert that the journal was not asked for */
    const char *summary; /* of such an alert */
};

/* The clues of one sort at one place. */
struct case_file {
    struct clue telling; /* the one that speaks for all */
    struct span span;
    enum severity severity, echo;
    uint64_t events;
    double weight;
    struct case_file *next; /* of those at other places that the same event speaks for */
};

struct inquiry {
    const struct explain_sources *sources;
    struct party party;
    struct scan scan;
    struct period period;
    struct span asked; /* the period, but UNENDED if that goes on */

    struct case_file **files;
    size_t file_count, file_capacity;
    struct lookup files_by_key;
    uint64_t rerouted_ms; /* the last sign that the hosts' routes have changed; 0 if none */

    json_t *unknowns; /* sentences, each of which forbids the verdict "ok" */
    json_t *notes;
};

/* clues.c: reads the journal from the period on, and the present alerts. */
void clues_gather(struct inquiry *inquiry);

/* files.c: both take a NULL rule. */
enum bearing rule_bearing(const struct rule *rule);

/* Whether such an alert is about every host, wherever the host is. */
bool rule_reaches_all(const struct rule *rule, bool has_place);

/* Leaves out a clue that lies outside the period. */
void files_add(struct inquiry *inquiry, struct clue clue);

/* Leaves the files that count, the worst first, with those of one event chained to the first. */
void files_close(struct inquiry *inquiry);
void files_fini(struct inquiry *inquiry);

/* findings.c */
json_t *finding_json(const struct inquiry *inquiry, const struct case_file *file);

/* sharers.c: adds "shared_with" to the findings of congestion. `own` may be NULL. */
MUST_CHECK int sharers_add(struct inquiry *inquiry, json_t *findings, const struct job *own,
                           struct error *error);

/* watch.c: sets the period, whose start may be 0, and says what was not watched. */
void watch_read(struct inquiry *inquiry, struct span asked);

/* Says what else is not known. Must follow files_close() and party_describe(). */
void watch_add_doubts(struct inquiry *inquiry, json_t *explanation);
