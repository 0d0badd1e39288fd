/* Texts of the rule table, with ${name} or ${name:argument} in them. */
#pragma once

#include "collectors/base/buf.h"

/* `argument` is empty if there is none. */
typedef void template_filler(const void *context, const char *name, const char *argument,
                             struct buf *out);

void template_expand(const char *text, template_filler *fill, const void *context, struct buf *out);
