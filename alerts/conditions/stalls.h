/* What SlowReceiver tests, for the rule on discards to leave such a link to it. */
#pragma once

#include "alerts/rule.h"

bool end_has_slow_receiver(const struct place *end);

#define HAS_SLOW_RECEIVER                                                                          \
    "max by (${on}) (${prefix}stalled_ratio >= 0.5)\n"                                             \
    "  >= 4 * max by (${on}) (infiniband_fabric_congestion_root_sending_ratio)\n"                  \
    "and on (${on}) infiniband_fabric_congestion_root_info{kind=\"slow_receiver\"}\n"              \
    "unless on (${on}) ${prefix}peer_unresponsive"
