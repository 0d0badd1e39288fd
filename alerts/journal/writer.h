/* What the journal's thread does at the disk: it opens the file, stores the backlog, prunes, and
 * accounts for the times in which it could not. */
#pragma once

#include "alerts/journal/journal.h"
#include "collectors/state/claim.h"

/* Batches that are not stored yet. Zeroed is empty. */
struct backlog {
    struct journal_batch *batches;
    size_t count;
    size_t capacity;
    size_t bytes;
    uint64_t lost_events; /* for which there was no room */
    bool has_lost_checkpoints;
};

/* Both take over their second argument, and leave it empty. */
void backlog_add(struct backlog *backlog, struct journal_batch *batch);
void backlog_append(struct backlog *backlog, struct backlog *more);
uint64_t backlog_events(const struct backlog *backlog);
void backlog_fini(struct backlog *backlog);

struct writer_status {
    enum { JOURNAL_WELL, JOURNAL_UNWRITABLE, JOURNAL_UNUSABLE } trouble;
    bool has_looked;
    bool has_past; /* or there is none to be had */
    bool is_in_memory;
    uint64_t openings; /* also counts a backlog that was stored without some checkpoints */
};

struct writer {
    struct backlog backlog;
    struct writer_status status;
    struct database *database; /* NULL while the file cannot be opened */
    bool wants_past;
    struct journal_past past;

    char *folder; /* that `database` stands for */
    struct claim claim;
    bool has_begun;
    struct job_policy applied; /* to this database */
    bool keeps_checkpoints;    /* of the last run, as they were handed on */
    bool has_dropped_past;     /* as the file could not be read in time */
    uint64_t started_wall_ms;
    uint64_t failing_since_ms; /* monotonic; 0 while all is well */
    uint64_t aged_wall_ms;     /* the clock by which events expire */
    uint64_t aged_at_ms;
};

void writer_init(struct writer *writer);
void writer_fini(struct writer *writer);

/* Returns whether there is more to prune. `is_last` ends the run. */
bool writer_work(struct writer *writer, const struct journal_config *config, bool is_last);
