/* Which of the host's ports ought to be up: those that once were, and those of expect.ports. */
#pragma once

#include "collectors/baseline/config.h"
#include "collectors/baseline/host_records.h"
#include "collectors/runner/collector.h"

struct port_census {
    const struct baseline_config *config;
    const struct collector_config *host;
    const struct port_records *records;
    const struct table *ports;
    const struct table *devices;
    struct snapshot *out;
};

void expected_ports_publish(const struct port_census *census);

/* An item of expect.ports: a number, or DEVICE[:PORT]. */
bool expected_ports_item_is_valid(const char *item);
