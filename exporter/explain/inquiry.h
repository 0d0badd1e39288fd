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
    BEARING_DOUBT,  /* likewise, but it need not touch all the traffic at its place */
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
    uint64_t subnet;         /* of an alert without a place; 0 if that is not known */
    enum use use;
    struct span span; /* from 0 if its start is not known; of no length for a moment */
    enum severity severity;
    double weight;       /* its errors, or the seconds of the period that it lost to waiting */
    uint64_t event_id;   /* 0 if it is of the present */
    const char *summary; /* of a present alert; NULL for the state of a link */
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
    const struct job *job; /* NULL with targets */
    struct party party;
    struct scan scan;
    struct period period;
    struct span asked; /* the period, but UNENDED if that goes on */
    uint64_t lag_ms;   /* by when a fault of the period has shown */

    struct spell *spells;
    struct lookup spells_by_key;
    struct case_file **files;
    size_t file_count, file_capacity;
    struct lookup files_by_key;
    uint64_t rerouted_ms; /* the last sign that the hosts' routes have changed; 0 if none */

    json_t *unknowns; /* sentences, each of which forbids the verdict "ok" */
    json_t *notes;
};

/* clues.c: reads the journal from the period on, and the present alerts. */
void clues_gather(struct inquiry *inquiry);

/* spells.c: both take the kind of the event that opens the spell. With `proves_start`, an end that
 * is the first to be heard of a spell shows that the spell has lasted until then. */
void spell_open(struct inquiry *inquiry, struct clue clue);
void spell_close(struct inquiry *inquiry, struct clue clue, bool proves_start);

/* NULL unless the place's last outage is open, or closed, as asked. */
struct clue *spell_last_outage(const struct inquiry *inquiry, const struct spots *place,
                               bool is_open);

/* Adds the spells that still last, and the links that are down or slow without any event. */
void spells_end(struct inquiry *inquiry);

/* files.c: both take a NULL rule. */
enum bearing rule_bearing(const struct rule *rule);

/* Whether such an alert is about every host, wherever the host is. */
bool rule_reaches_all(const struct rule *rule, bool has_place);

/* Whether the link to one of the hosts went down, as it does when that host crashes. */
bool file_is_of_fallen_host(const struct case_file *file);

/* Leaves out a clue that lies outside the period. */
void files_add(struct inquiry *inquiry, struct clue clue);

/* Leaves the files that count, the worst first, with those of one event chained to the first. */
void files_close(struct inquiry *inquiry);
void files_fini(struct inquiry *inquiry);

/* findings.c */
json_t *finding_json(const struct inquiry *inquiry, const struct case_file *file);

/* sharers.c: adds "shared_with" to the findings of congestion. */
MUST_CHECK int sharers_add(struct inquiry *inquiry, json_t *findings, struct error *error);

/* watch.c: the checkpoints from one key to another. The caller ends them with knowns_fini(). */
struct knowns checkpoints_read(struct database *journal, const char *first, const char *last);

/* Sets the period, whose start may be 0, and says what was not watched. */
void watch_read(struct inquiry *inquiry, struct span asked);

/* Says what else is not known. Must follow files_close() and party_describe(). */
void watch_add_doubts(struct inquiry *inquiry, json_t *explanation);
