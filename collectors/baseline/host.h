/* The baseline of the host's own ports: each that was once up, its far end and its best rate.
 * It reads what the collectors have published, and publishes its verdicts beside that. Any thread
 * may call anything. */
#pragma once

#include "collectors/base/error.h"
#include "collectors/baseline/acceptance.h"
#include "collectors/baseline/config.h"
#include "collectors/registry/registry.h"
#include "collectors/runner/collector.h"

struct host_baseline;

struct host_baseline *host_baseline_new(struct registry *registry);
void host_baseline_free(struct host_baseline *baseline);

/* Without the `ports` collector it knows nothing, and says nothing. */
void host_baseline_configure(struct host_baseline *baseline, const struct baseline_config *config,
                             const struct collector_config *host, bool enabled);

/* After each reading. */
void host_baseline_update(struct host_baseline *baseline, uint64_t wall_ms, uint64_t monotonic_ms);

/* Takes the last reading as normal, and stores it. */
MUST_CHECK int host_baseline_accept(struct host_baseline *baseline, struct acceptance *acceptance,
                                    struct error *error);

/* The value of an item of expect.rate, which is in Gb/s. 0 if it is none. */
uint64_t expected_rate_mbps(const char *value);
