/* What `accept`, `ping`, `repaired` and `silence` share: finding what their targets name, and
 * telling the agent what the operator has done. */
#pragma once

#include "alerts/operations/operations.h"
#include "alerts/operations/reach.h"
#include "exporter/agent.h"
#include "exporter/command.h"

struct survey {
    struct names targets;
    struct agent agent;
    struct alert_input input;
    struct alert_policy *policy;
    struct view view;
    struct reach reach;
    bool has_swept; /* unless the fabric is not watched, or the targets are all devices */
    bool sees_whole_fabric;
};

struct survey_order {
    enum state_use state;
    bool leaves_fabric_out;
};

/* Reads the host, and sweeps the fabric: with FABRIC_AS_SET, only if that is needed. It needs
 * survey_end() only after 0. */
MUST_CHECK int survey_take(struct survey *survey, const struct invocation *invocation,
                           struct agent_purpose purpose, struct error *error);

/* The same, but also fails if a target names nothing. Logs why it fails. */
enum exit_status survey_begin(struct survey *survey, const struct invocation *invocation,
                              struct survey_order order);
void survey_end(struct survey *survey);

/* Renews the view, but not the reach. */
void survey_look(struct survey *survey);

/* An operation of now, with the targets, and the cables and nodes that they name. Appends to `what`
 * how many those are, as in "32 nodes and 32 cables". */
struct operation survey_operation(struct survey *survey, enum event_kind kind, const char *reason,
                                  struct buf *what);

/* Appends the targets, or the first few of them. */
void put_targets(const struct names *targets, struct buf *out);

/* Lets `change` alter operations.json, with no other process in between. It returns 0, or an error
 * that leaves the file as it was. */
MUST_CHECK int operations_change(const struct settings *settings,
                                 int (*change)(struct operations *operations, void *context,
                                               struct error *error),
                                 void *context, struct error *error);

/* Adds one operation, and takes over what that owns. */
MUST_CHECK int operations_record(const struct settings *settings, struct operation operation,
                                 struct error *error);
