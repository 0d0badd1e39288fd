/* A topology's nodes and links as text. */
#pragma once

#include "collectors/fabric/topology.h"
#include "exporter/text_source.h"

enum topology_format { TOPOLOGY_IBNETDISCOVER, TOPOLOGY_JSON, TOPOLOGY_DOT, TOPOLOGY_CSV };

MUST_CHECK bool topology_format_parse(const char *name, enum topology_format *format);

/* Of what the topology publishes. Takes its own reference to it. */
struct text_source *topology_text_new(const struct topology *topology, enum topology_format format);
