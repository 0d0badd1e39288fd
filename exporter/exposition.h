/* Snapshots as Prometheus text or OpenMetrics. */
#pragma once

#include "collectors/registry/snapshot.h"
#include "exporter/text_source.h"

enum exposition_format { FORMAT_TEXT, FORMAT_OPENMETRICS, FORMAT_COUNT };

/* Takes its own reference to the snapshot. */
struct text_source *exposition_new(const struct snapshot *snapshot, enum exposition_format format);

/* Only the tables from all_schemas[first] up to `end`. The terminator counts as the last. */
struct text_source *exposition_of_tables(const struct snapshot *snapshot,
                                         enum exposition_format format, size_t first, size_t end);
