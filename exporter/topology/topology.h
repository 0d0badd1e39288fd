/* A fabric's nodes and links, drawn from its tables. */
#pragma once

#include "collectors/registry/snapshot.h"
#include "exporter/text_source.h"

enum topology_format { TOPOLOGY_IBNETDISCOVER, TOPOLOGY_JSON, TOPOLOGY_DOT };

MUST_CHECK bool topology_format_parse(const char *name, enum topology_format *format);

/* Takes its own reference to the snapshot. */
struct text_source *topology_new(const struct snapshot *snapshot, enum topology_format format);
