/* Snapshots as Prometheus text or OpenMetrics, a piece at a time, so that a slow reader of a large
 * fabric holds only a piece in memory. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/registry/snapshot.h"

enum exposition_format { FORMAT_TEXT, FORMAT_OPENMETRICS };

struct exposition;

/* Takes its own reference to the snapshot. */
struct exposition *exposition_new(const struct snapshot *snapshot, enum exposition_format format);
void exposition_free(struct exposition *exposition);

/* Appends until `out` holds at least `enough` bytes. False once all has been written. */
bool exposition_write(struct exposition *exposition, struct buf *out, size_t enough);
