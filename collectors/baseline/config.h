/* Where the baseline is kept, what is declared, and when things are forgotten. */
#pragma once

#include "collectors/base/names.h"
#include "collectors/state/folder.h"

struct baseline_config {
    struct state_folder folder;
    uint64_t forget_after_ms;
    struct names expected_rates;
    struct names expected_ports;
    struct names expected_link_layers;
};

void baseline_config_copy(struct baseline_config *copy, const struct baseline_config *config);
void baseline_config_fini(struct baseline_config *config);
