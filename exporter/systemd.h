/* What a service tells systemd. Each does nothing unless systemd has started us and asked for it.
 */
#pragma once

#include <stdint.h>

/* Such as "READY=1". */
void systemd_notify(const char *state);

/* How often to send "WATCHDOG=1"; 0 for never. */
uint64_t systemd_watchdog_interval_ms(void);
