/* Compares each port's routes with its even share: what it would have if its switch spread each
 * destination over all the ports that lead there by a shortest way. Only a switch with hosts is
 * judged, as only such a switch uses every entry of its table. */
#pragma once

#include "collectors/routes/flows.h"

struct imbalance {
    uint8_t port; /* 0 if the switch is balanced */
    uint32_t routes;
    uint32_t share;
};

/* One for each switch. The caller frees them. */
struct imbalance *balance_judge(const struct flows *flows);
