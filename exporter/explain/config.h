/* The settings that an explanation depends on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct explain_config {
    uint64_t retention_ms;
    uint64_t sweep_interval_ms;
    bool reads_phy;
    bool shows_users;
};
