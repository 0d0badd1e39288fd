/* The JSON within a state file. Its owner says what it holds; this adds and checks the version. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"

#include <jansson.h>
#include <stdbool.h>

#define STATE_CHANGES_ENDING ".changes"

struct state_writer;

struct state_format {
    const char *name;
    const char *contents; /* for the log */
    int version;

    /* Replaces what is in memory, or on an error leaves all of it. A NULL context only checks. */
    int (*load)(void *context, json_t *root, struct error *error);
    void (*save)(void *context, struct state_writer *writer);
};

void state_text_write(const struct state_format *format, void *context, struct buf *out);
MUST_CHECK int state_text_read(const struct state_format *format, void *context,
                               const struct buf *text, struct error *error);

/* A line for the file of changes, which counts only beside the text that has this hash. Takes over
 * `change`, which is an object. */
void state_change_write(uint32_t hash, json_t *change, struct buf *out);

/* As state_text_read(), but `load` finds the text's changes in the list `changes`. */
MUST_CHECK int state_text_read_amended(const struct state_format *format, void *context,
                                       struct buf *text, const struct buf *changes,
                                       struct error *error);

/* For `save`, which writes members first and then lists, a record at a time. Each takes over its
 * JSON value. */
void state_put_member(struct state_writer *writer, const char *name, json_t *value);
void state_begin_list(struct state_writer *writer, const char *name);
void state_put_item(struct state_writer *writer, json_t *item);

/* For `load`: calls `take` with each item of a list, until it returns false. */
MUST_CHECK int state_read_list(json_t *root, const char *name,
                               bool (*take)(void *context, json_t *item), void *context,
                               struct error *error);
