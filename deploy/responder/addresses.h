/* Remembers which node a LID or a directed path leads to, so that ibsim is seldom asked. */
#pragma once

#include "flights.h"

/* The node's GUID, or zero if it has to be asked for. */
uint64_t address_find(const struct flight *flight);
void address_learn(const struct flight *flight);
