/* Judges a cable by what was read at its two ends, so that one fault gives one finding. */
#pragma once

#include "collectors/phy/memory.h"

/* Learns from the new readings of the port and of its peer, and publishes the cable's findings,
 * doubts, causes and remembered modules. */
void findings_publish(struct cable_memory *memory, const struct reader_site *port,
                      struct snapshot *out);
