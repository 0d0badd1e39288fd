/* The daemon's journal: a thread that does all the writing, so that nothing waits for the disk. Any
 * thread may call anything until journal_stop(). */
#pragma once

#include "alerts/journal/store.h"
#include "collectors/registry/snapshot.h"
#include "collectors/state/folder.h"

struct journal_limits {
    uint64_t retention_ms;
    uint64_t most_bytes;
    struct job_policy jobs;
};

struct journal_config {
    struct journal_limits limits;
    struct state_folder folder;
    uint64_t heartbeat_ms; /* how exactly the time of a kill is known afterwards */
};

struct journal;

/* `on_change` is called when the checkpoints have been read, and when writing fails or recovers.
 * It must not block. Returns 0 or -errno. */
MUST_CHECK int journal_start(const struct journal_config *config, void (*on_change)(void *context),
                             void *context, struct journal **journal);
void journal_configure(struct journal *journal, const struct journal_config *config);

/* Takes over the batch, and leaves it empty. */
void journal_post(struct journal *journal, struct journal_batch *batch);

/* What the last run left. */
struct journal_past {
    struct buf checkpoints; /* as in a batch */
    uint64_t alive_ms;      /* when that run was last known to watch; 0 if there was none */
};

/* False while the file is still being read. A disk that hangs gives an empty past. Once only. */
bool journal_take_past(struct journal *journal, struct journal_past *past);

/* Changes when the stored checkpoints no longer follow from those that were posted. */
uint64_t journal_generation(struct journal *journal);

/* A connection for queries, which sees only what is safely stored. Give it back soon. */
MUST_CHECK int journal_borrow(struct journal *journal, struct database **database,
                              struct error *error);
void journal_give_back(struct journal *journal, struct database *database);

/* Adds the file's row of state_schema. */
void journal_describe(struct journal *journal, struct snapshot *out);

/* Stores what is left, and frees the journal unless its disk hangs. Takes NULL. */
void journal_stop(struct journal *journal);
