/* A versioned JSON file in the state folder, which several processes may share.
 *
 * It is written twice, as NAME and NAME.copy, each replaced atomically. One that does not parse is
 * never overwritten: the other stands in for it. For one thread at a time. */
#pragma once

#include "collectors/base/error.h"
#include "collectors/baseline/config.h"
#include "collectors/registry/snapshot.h"

#include <jansson.h>

struct store;
struct store_writer;

struct store_format {
    const char *name;
    const char *contents; /* for the log */
    int version;

    /* Replaces what is in memory, or on an error leaves all of it. A NULL context only checks. */
    int (*load)(void *context, json_t *root, struct error *error);
    void (*save)(void *context, struct store_writer *writer);
};

struct store *store_new(const struct store_format *format, void *context);
void store_free(struct store *store);

/* Returns whether the folder is another than before. */
bool store_configure(struct store *store, const struct baseline_config *config);

/* Loads the file if it is not the one that was last read or written. Returns true if a copy
 * has gone, and wants writing again. */
bool store_refresh(struct store *store);

/* False if it has to be tried again: it failed, which is logged once, or another process had
 * written in the meantime, and that has been loaded instead. */
bool store_save(struct store *store);

/* Refreshes, calls `change`, and saves if that returns true, with no other process in between. */
MUST_CHECK int store_change(struct store *store, bool (*change)(void *context), void *context,
                            struct error *error);

bool store_has_file(const struct store *store);

/* Adds a row of state_schema, once there has been anything to store. */
void store_describe(const struct store *store, struct snapshot *out);

/* For `save`, which writes members first and then lists, a record at a time. Each takes over its
 * JSON value. */
void store_put_member(struct store_writer *writer, const char *name, json_t *value);
void store_begin_list(struct store_writer *writer, const char *name);
void store_put_item(struct store_writer *writer, json_t *item);

/* For `load`: calls `take` with each item of a list, until it returns false. */
MUST_CHECK int store_read_list(json_t *root, const char *name,
                               bool (*take)(void *context, json_t *item), void *context,
                               struct error *error);
