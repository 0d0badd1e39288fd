/* The chronicle on the alert rig, with a journal in memory. */
#pragma once

#include "alerts/journal/chronicle.h"
#include "tests/unit/alert_rig.h"

#define NOW_MS (rig.now * SECOND_MS)

extern struct journal_rig {
    struct chronicle *chronicle;
    struct database *database;
    size_t written; /* events and bytes of checkpoints */
    bool is_behind; /* it hears nothing of the sweeps */
} journal;

/* From now on, each sweep is followed by an evaluation, whose events are stored. */
void journal_begin(void);

/* Stores what the chronicle has to tell. */
void journal_store(void);
