/* One collector on one device or interface, from turn to turn: its state and its open files.
 * Nothing here locks; the runner gives a part to one thread at a time. */
#pragma once

#include "collectors/runner/collector.h"

struct part;

struct part_result {
    const struct snapshot *snapshot; /* the caller's; NULL if there was nothing to show */
    bool failed;
    unsigned read_errors;
    uint64_t dormant_until_ms; /* the collector declined the part: no turn is needed before this */
};

/* Contexts are shared by reference, as a blocked part may hold on to one past a reload. */
struct collector_context *context_new(const struct collector_config *config,
                                      struct mad_ports *mad_ports);
void context_release(struct collector_context *context);

struct part *part_new(const struct collector *collector, const char *name,
                      struct collector_context *context);
void part_free(struct part *part);

struct part_result part_read(struct part *part, uint64_t now_ms);
