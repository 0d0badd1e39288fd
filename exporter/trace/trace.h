/* The route between two targets and back, with each link's health: /api/v1/trace, and what
 * `ibwatch trace` shows. docs/trace.md describes the fields. */
#pragma once

#include "exporter/agent.h"

struct trace {
    json_t *json;  /* the caller owns it */
    unsigned smps; /* that were asked */
};

/* Reads the tables afresh, and takes the links from the last sweep. Takes over the report of
 * alerts. Returns 0, -ENETDOWN without a sweep, or as trace_ends_find(). */
MUST_CHECK int trace_run(struct agent *agent, json_t *report, const char *const targets[2],
                         struct trace *trace, struct error *error);
