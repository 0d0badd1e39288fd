/* Which of the host's ports ought to be up: those that once were, and those of expect.ports. */
#pragma once

#include "collectors/baseline/census.h"

/* `driverless` is the number of counted cards that are reported by their PCI address. */
void expected_ports_publish(const struct census *census, size_t driverless);

/* An item of expect.ports: a number, or a target. */
bool expected_ports_item_is_valid(const char *item);
