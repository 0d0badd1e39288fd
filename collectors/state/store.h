/* A versioned JSON file in the state folder, which several processes may share.
 *
 * It is written twice, as NAME and NAME.copy, each replaced atomically. One that does not parse is
 * never overwritten: the other stands in for it.
 *
 * The store's own thread does all that touches the disk. A call waits for it as long as the
 * folder's patience says, and not at all while earlier work is unfinished; a later call then takes
 * the result. The format's callbacks run only within calls. For one thread at a time. */
#pragma once

#include "collectors/registry/snapshot.h"
#include "collectors/state/folder.h"
#include "collectors/state/format.h"

struct state_store;

struct state_store *state_store_new(const struct state_format *format, void *context);

/* For a file that belongs to the daemon that has claimed the folder. In any other daemon the store
 * logs that once, and neither reads nor writes. */
struct state_store *state_store_new_exclusive(const struct state_format *format, void *context);

/* A write that is under way gets what is left of its first second. */
void state_store_free(struct state_store *store);

/* Returns whether the folder is another than before. It never waits. */
bool state_store_configure(struct state_store *store, const struct state_folder *folder);

/* Loads the file if it is not the one that was last read or written. Returns true if the file
 * wants writing again, as when a copy has gone. */
bool state_store_refresh(struct state_store *store);

/* False if it has to be tried again: the disk has not finished; it failed, which is logged once;
 * or the file held something that had not been read, and that has been loaded instead. */
bool state_store_save(struct state_store *store);

/* For an exclusive store: stores what has changed since the last save or amendment, and takes
 * it over. The change is appended to NAME.changes, unless the file is small or its changes would
 * outgrow it, so the bytes written stay in proportion to the changes. Returns as a save does. After
 * a failure, the next call writes the whole file. */
bool state_store_amend(struct state_store *store, json_t *change);

/* Whether the file is whole only together with its changes. A save puts an end to that. */
bool state_store_is_amended(const struct state_store *store);

/* Refreshes, calls `change`, and saves if that returns true, with no other process in between.
 * For commands: after a failure the folder may stay locked until the store is freed. */
MUST_CHECK int state_store_change(struct state_store *store, bool (*change)(void *context),
                                  void *context, struct error *error);

/* False until the first read has ended. What is learned before that gives way to the file. */
bool state_store_has_looked(const struct state_store *store);

bool state_store_has_file(const struct state_store *store);

/* Whether the file has, or may have, contents that could not be loaded. */
bool state_store_is_lost(const struct state_store *store);

/* Adds a row of state_schema, once there has been anything to store or to report. */
void state_store_describe(const struct state_store *store, struct snapshot *out);
