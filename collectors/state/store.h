/* A versioned JSON file in the state folder, which several processes may share.
 *
 * It is written twice, as NAME and NAME.copy, each replaced atomically. One that does not parse is
 * never overwritten: the other stands in for it. For one thread at a time. */
#pragma once

#include "collectors/registry/snapshot.h"
#include "collectors/state/folder.h"
#include "collectors/state/format.h"

struct state_store;

struct state_store *state_store_new(const struct state_format *format, void *context);
void state_store_free(struct state_store *store);

/* Returns whether the folder is another than before. */
bool state_store_configure(struct state_store *store, const struct state_folder *folder);

/* Loads the file if it is not the one that was last read or written. Returns true if a copy
 * has gone, and wants writing again. */
bool state_store_refresh(struct state_store *store);

/* False if it has to be tried again: it failed, which is logged once, or another process had
 * written in the meantime, and that has been loaded instead. */
bool state_store_save(struct state_store *store);

/* Refreshes, calls `change`, and saves if that returns true, with no other process in between. */
MUST_CHECK int state_store_change(struct state_store *store, bool (*change)(void *context),
                                  void *context, struct error *error);

bool state_store_has_file(const struct state_store *store);

/* Adds a row of state_schema, once there has been anything to store. */
void state_store_describe(const struct state_store *store, struct snapshot *out);
