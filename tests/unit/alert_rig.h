/* The alert engine on the sweep rig, with no holds. */
#pragma once

#include "alerts/engine.h"
#include "tests/unit/sweep_rig.h"

/* From now on, each sweep is followed by an evaluation. LinkFlapping is off. */
void alerts_begin(void);

void alerts_set_witness(struct engine_witness witness);

/* Takes over the reference, which may be NULL. */
void alerts_set_jobs(const struct jobs *running);

/* How often an alert has fired or resolved. */
unsigned count_changes(void);

/* Restarts the sweeper and the engine, which takes over the alerts that fire. */
void alerts_restart(void);

/* Enough sweeps for a change to be confirmed, and for what has ended to resolve. */
void settle(void);

void alerts_visit(struct alert_visitor visitor);

/* A line for each that fires: "warning LinkDown: SUMMARY". Valid until the next call. */
const char *firing(void);

/* Alerts of this rule that fire, and that have ever resolved. */
unsigned count_firing(const char *rule);
unsigned count_resolved(const char *rule);

/* Warnings and criticals that fire. */
unsigned count_faults(void);
