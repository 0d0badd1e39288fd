/* A long text that is made a piece at a time, so that a slow reader pins little memory. */
#pragma once

#include "collectors/base/buf.h"

#include <stdbool.h>

struct text_source {
    /* Appends until `out` holds at least `enough` bytes. False once all has been written. */
    bool (*write)(struct text_source *self, struct buf *out, size_t enough);
    void (*free)(struct text_source *self);
};

/* Takes over a text that is already whole. */
struct text_source *text_source_of(struct buf *text);

/* Appends the whole text, and frees the source. */
void text_source_drain(struct text_source *source, struct buf *out);
