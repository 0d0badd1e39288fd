/* What rate a test must reach. Rates are in bytes a second, and 0 is unknown. */
#pragma once

#include "exporter/commands/support/results.h"

/* After line coding. */
struct port_capacity {
    uint64_t link;
    uint64_t pcie;
};

struct expectation {
    uint64_t rate;
    const char *limit; /* what sets it: "link", "PCIe" or "--min-rate" */
};

struct expectation expectation_of(struct port_capacity from, struct port_capacity to);

enum result_status expectation_judge(struct expectation expectation, uint64_t rate);
