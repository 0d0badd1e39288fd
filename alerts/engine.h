/* Snapshots and a time go in, and changes of alerts come out. It does no I/O. For one thread. */
#pragma once

#include "alerts/alert.h"
#include "alerts/policy.h"

struct alert_engine;
struct operations;

struct alert_input {
    const struct snapshot *snapshot;
    bool awaited[SCOPE_FLEET];           /* by scope: its collectors are on, but have yet to run */
    bool is_last;                        /* no more will come to confirm what it shows */
    uint64_t now_ms;                     /* monotonic, for holds and windows */
    uint64_t wall_ms;                    /* for showing, and for silences */
    const struct topology *topology;     /* of the snapshot's fabric tables; NULL without them */
    const struct operations *operations; /* borrowed; may be NULL */
    const struct jobs *jobs;             /* NULL while Slurm's answer is not known */
};

/* Releases the snapshot, the topology and the jobs. */
void alert_input_release(struct alert_input input);

/* `visit` must not keep the alert. */
struct alert_visitor {
    void (*visit)(void *context, const struct alert *alert);
    void *context;
};

struct alert_engine *alert_engine_new(void);
void alert_engine_free(struct alert_engine *engine);

/* Sees each step's view once the counters have been compared, and before any rule is judged. */
struct engine_witness {
    void (*look)(void *context, struct view *view, const struct alert_input *input);
    void *context;
};

void alert_engine_set_witness(struct alert_engine *engine, struct engine_witness witness);

/* Tells `listener`, which may be empty, of each alert that fires or resolves. */
void alert_engine_step(struct alert_engine *engine, const struct alert_policy *policy,
                       const struct alert_input *input, struct alert_visitor listener);

/* Takes in a copy of an alert that fired before a restart, unless it has the same already. */
void alert_engine_restore(struct alert_engine *engine, const struct alert *alert);

/* Pending and firing alike, the most severe first. */
void alert_engine_visit(const struct alert_engine *engine, struct alert_visitor visitor);

/* The series of silences and repairs, as of the last step. They last until the next step. */
const struct snapshot *alert_engine_marks(const struct alert_engine *engine);

/* {"alerts": [...]} */
json_t *alert_engine_json(const struct alert_engine *engine);
