/* The settings that an explanation depends on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct explain_config {
    uint64_t retention_ms;
    uint64_t sweep_interval_ms;
    uint64_t phy_interval_ms; /* 0 if the collector is off */
    uint64_t job_delay_ms;    /* by when the agent knows of a job that has started */
    bool shows_users;
};
