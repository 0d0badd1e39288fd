/* Runs the collectors, on an interval and on demand, and publishes what they read.
 * Any thread may call anything until runner_stop(). */
#pragma once

#include "collectors/registry/registry.h"
#include "collectors/runner/collector.h"

struct runner;

struct runner_config {
    bool enabled[COLLECTOR_COUNT];
    uint64_t interval_ms;
    uint64_t max_age_ms;
    uint64_t timeout_ms;
    struct collector_config collectors;
};

/* `collectors` has COLLECTOR_COUNT entries; each one's index is its source in the registry. */
struct runner *runner_new(const struct collector *const *collectors, struct registry *registry,
                          struct mad_ports *mad_ports, const struct runner_config *config);

/* Told after each reading, on the thread that waited for it. Set before the first. */
struct runner_observer {
    void (*on_reading)(void *context);
    void *context;
};

void runner_observe(struct runner *runner, struct runner_observer observer);

/* Starts the runs on the interval. Returns 0 or -errno. */
MUST_CHECK int runner_start(struct runner *runner);

/* Ends all waiting in runner_refresh(), now and later. A signal handler may call it. */
void runner_interrupt(struct runner *runner);
bool runner_is_interrupted(const struct runner *runner);

/* Frees the runner, unless a read is blocked. Then it returns false, and the registry and the MAD
 * ports must be left alone until the process ends. */
bool runner_stop(struct runner *runner);

/* Every part starts afresh with the new settings; what it had published stays until then. */
void runner_configure(struct runner *runner, const struct runner_config *config);

/* Returns when the `sources` hold data no older than the maximum age. Callers at the same time
 * share one reading. What has not answered within the time-out is withdrawn instead.
 * False if it was interrupted, and the data may be incomplete. */
bool runner_refresh(struct runner *runner, uint64_t sources);

/* A bit for each enabled collector. */
uint64_t runner_enabled(struct runner *runner);

/* Whether every enabled collector has finished a first run. */
bool runner_is_ready(struct runner *runner);

/* When the collector's last finished run began, however long the others then took. */
uint64_t runner_read_time_ms(struct runner *runner, unsigned collector);
