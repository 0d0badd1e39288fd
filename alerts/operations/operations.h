/* operations.json: what the operator has said with `silence`, `repaired` and `accept`. Commands
 * write the file, and the agent follows it. For one thread at a time. */
#pragma once

#include "alerts/engine.h"
#include "alerts/journal/event.h"
#include "alerts/operations/absences.h"
#include "collectors/state/store.h"

#define OPERATIONS_FILE "operations.json"

enum {
    MOST_OPERATION_TARGETS = 1024, /* of one operation, and of all silences that have not ended */
    LONGEST_REASON = 200,
};

#define LONGEST_SILENCE_MS (90 * DAY_MS)

struct operation {
    uint64_t id;
    enum event_kind kind; /* silenced, repaired or accepted */
    uint64_t time_ms;
    uint64_t end_ms;         /* of a silence; otherwise `time_ms` */
    struct names targets;    /* empty if it has no lasting effect */
    const struct rule *rule; /* the only one that is silenced, or NULL */
    char *reason;            /* printable, as is the summary */

    /* For the journal. */
    char *summary;
    char *places; /* as operation_add_place() makes them, but as text, which is far smaller */
};

struct operations {
    struct operation *items; /* by ID */
    size_t count;
    size_t capacity;
    uint64_t last_id;
    uint64_t generation; /* another whenever the file has been read */
    struct state_store *store;
    struct absences absences; /* Slurm's silences, which are not in the file */
};

extern const struct state_format operations_format;

struct operations *operations_new(void);
void operations_free(struct operations *operations);

/* Takes in what the folder holds, and never writes. Returns whether there was anything new. */
bool operations_follow(struct operations *operations, const struct state_folder *folder);

/* For a command: what the folder holds now. */
struct operations *operations_read(const struct state_folder *folder);

/* Within state_store_change(). Takes over what the operation owns, gives it its ID, and drops the
 * operations that are long past. */
struct operation *operations_add(struct operations *operations, struct operation operation);
void operation_fini(struct operation *operation);

static inline bool operation_silences_at(const struct operation *operation, uint64_t wall_ms)
{
    return operation->kind == EVENT_SILENCED && operation->targets.count &&
           wall_ms < operation->end_ms;
}

/* Lets Slurm's silences follow the input, and makes the operations part of the input. `news` may be
 * NULL. */
void operations_apply(struct operations *operations, const struct alert_policy *policy,
                      struct alert_input *input, struct journal_batch *news);

/* When the next silence ends after that time; UINT64_MAX if none does. */
uint64_t operations_next_end_ms(const struct operations *operations, uint64_t wall_ms);

/* The silences that have not ended, as /api/v1/silences gives them. */
json_t *operations_silences_json(const struct operations *operations, uint64_t wall_ms);

/* Appends to a list of places. */
void operation_add_place(json_t *places, const struct event_place *place);

/* Adds the operation's places to its event. */
void operation_put_places(const struct operation *operation, struct event *event);
