/* The 64-bit error counters of PortCountersExtended, which ibsim leaves out. */
#pragma once

#include <stdint.h>

void wide_errors_announce(uint8_t *class_port_info_mad);

/* They are copies of the narrow ones, so they stop and are cleared where those are. */
void wide_errors_fill(uint8_t *extended_mad, const uint8_t *port_counters);
