/* Turns what the alert engine sees into the journal's events. It does no I/O. For one thread. */
#pragma once

#include "alerts/engine.h"
#include "alerts/journal/journal.h"

struct chronicle;

struct chronicle *chronicle_new(void);
void chronicle_free(struct chronicle *chronicle);

/* It looks at nothing until it has been given the past, so that it can tell what changed since. */
bool chronicle_has_past(const struct chronicle *chronicle);
void chronicle_take_past(struct chronicle *chronicle, const struct journal_past *past);

/* Has every checkpoint written anew. */
void chronicle_save_all(struct chronicle *chronicle);

/* As the witness of an engine, with the chronicle for its context. */
void chronicle_look(void *context, struct view *view, const struct alert_input *input);

/* For an alert that has fired or resolved. */
void chronicle_note_alert(struct chronicle *chronicle, const struct alert *alert, uint64_t wall_ms);

/* Fills an empty batch with all that is new. UINT64_MAX for `now_ms` ends every episode. */
void chronicle_deliver(struct chronicle *chronicle, uint64_t now_ms, struct journal_batch *batch);
