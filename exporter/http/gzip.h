/* Compresses expositions. A large table is compressed once, and shared by all who scrape it. Any
 * thread may call; they take turns, so that many scrapes cost two compressors' memory at most. */
#pragma once

#include "exporter/exposition.h"

struct gzip;

struct gzip *gzip_new(void);
void gzip_free(struct gzip *gzip);

/* The source gives gzip's bytes. `*length` is how many. */
struct text_source *gzip_exposition(struct gzip *gzip, const struct snapshot *snapshot,
                                    enum exposition_format format, size_t *length);

/* Any other text, compressed as it is read. Takes over the source. */
struct text_source *gzip_stream(struct text_source *text);
