/* The silences that follow from Slurm: one for each reason to be absent, which hosts join and
 * leave. It does no I/O. For one thread at a time. */
#pragma once

#include "alerts/alert.h"
#include "alerts/journal/store.h"

/* The IDs of Slurm's silences lie above those that commands give. There is one for each reason, and
 * a last one for the alerts that wait for Slurm's answer. */
enum { FIRST_SLURM_SILENCE = 1000000001 };

static inline bool silence_is_slurms(uint64_t id)
{
    return id - FIRST_SLURM_SILENCE <= ABSENCES;
}

/* An adapter, with the last time that Slurm had its host absent. */
struct absentee {
    uint64_t guid; /* 0 for the agent's own host */
    char *host;    /* it stays while the adapter has no host's name, as in a reboot */
    enum host_absence reason;
    enum { HOST_EXPECTED, HOST_ABSENT, HOST_RETURNING } phase;
    uint64_t from_ms;    /* by the wall clock; 0 if it has not been absent */
    uint64_t until_ms;   /* while the host is absent, the least that the silence will last */
    uint64_t renamed_ms; /* since when it has another host's name, by the steady clock; or 0 */
};

/* Zeroed is empty. */
struct absences {
    struct absentee *items; /* by GUID */
    size_t count;
    size_t capacity;
    bool is_unsaved;
    bool polls_again; /* so an alert can wait for the next answer, as it cannot in a command */

    char *hostlists[ABSENCES];    /* as Slurm last gave them */
    struct names hosts[ABSENCES]; /* of those lists: without domains, in lower case and sorted */
    uint64_t polls;
    uint64_t began_ms;    /* of the first step with the jobs collector, by the steady clock */
    uint64_t asked_ms[2]; /* when the last poll began, and the poll before it; 0 if unknown */
};

/* By enum host_absence, and ended by NULL. */
extern const char *const absence_reason_names[];

void absences_fini(struct absences *absences);

/* Takes over the host's name. The caller keeps the order. */
void absences_append(struct absences *absences, struct absentee absentee);

/* Before each step of the alert engine. `news`, which may be NULL, gets an event for the hosts that
 * join or leave each silence. */
void absences_follow(struct absences *absences, struct view *view, struct journal_batch *news);

/* NULL unless the adapter's host is absent or has been. */
const struct absentee *absences_find(const struct absences *absences, uint64_t guid);

/* Its reason is borrowed, as is that of the next function's result. */
struct alert_silence absentee_silence(const struct absentee *absentee);

/* Holds back an alert that a host's absence would explain, until Slurm has been asked since the
 * alert began. The ID is 0 if there is no need. */
struct alert_silence absences_doubt(const struct absences *absences, struct view *view,
                                    const struct alert *alert);

/* When the next returning host's silence ends; UINT64_MAX if none does. */
uint64_t absences_next_end_ms(const struct absences *absences);

/* Appends the silences that have hosts, as /api/v1/silences gives them. */
void absences_list(const struct absences *absences, uint64_t wall_ms, json_t *list);
