/* Compresses expositions. Any thread may; they take turns, so that many scrapes at once cost one
 * compressor's memory and at most one core. */
#pragma once

#include "exporter/exposition.h"

struct gzip;

struct gzip *gzip_new(void);
void gzip_free(struct gzip *gzip);

void gzip_exposition(struct gzip *gzip, const struct snapshot *snapshot,
                     enum exposition_format format, struct buf *out);
