/* What the `ports`, `pma` and `sm` collectors tell each other about a port within one run, so that
 * the firmware is asked only once. Nothing from an earlier run is handed out. Where there is
 * nothing to share, each collector asks by itself. Any thread may call anything. */
#pragma once

#include "collectors/host/netlink.h"
#include "collectors/mad/pma.h"
#include "collectors/runner/collector.h"

#define TRAFFIC_COLUMNS (BIT(PORT_SYMBOL_ERRORS) - 1)

struct shared_ports *shared_ports_new(void);
void shared_ports_free(struct shared_ports *ports);

/* The first to call in a run asks the kernel, and may block in the driver. False if netlink does
 * not tell, or if path.sysfs is a copy, which need not be of this kernel's devices. */
MUST_CHECK bool shared_port_status(const struct reading *reading, unsigned number,
                                   struct port_status *status);

/* The counters that sysfs may have too. None at all means that the PMA has not answered. */
void shared_port_post_counters(const struct reading *reading, unsigned number,
                               const struct pma_counters *counters);

/* Waits briefly for those of this run, if the PMA answered in the last. None are present
 * otherwise, nor for a port that has no status. */
struct pma_counters shared_port_counters(const struct reading *reading, unsigned number);
