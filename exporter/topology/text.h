/* A topology's nodes and links as text. */
#pragma once

#include "collectors/base/error.h"
#include "collectors/fabric/topology.h"
#include "exporter/text_source.h"

enum topology_format {
    TOPOLOGY_IBNETDISCOVER,
    TOPOLOGY_JSON,
    TOPOLOGY_DOT,
    TOPOLOGY_CSV,
    TOPOLOGY_SLURM,
};

#define TOPOLOGY_FORMATS "ibnetdiscover, json, dot, csv or slurm"

MUST_CHECK bool topology_format_parse(const char *name, enum topology_format *format);

/* Adds a warning for what the format has to leave out. Fails if nothing of use would be left. */
MUST_CHECK int topology_format_review(enum topology_format format, const struct topology *topology,
                                      struct names *warnings, struct error *error);

/* Of what the topology publishes. Takes its own reference to it. */
struct text_source *topology_text_new(const struct topology *topology, enum topology_format format);
