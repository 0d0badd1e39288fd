#include "collectors/baseline/config.h"

void baseline_config_copy(struct baseline_config *copy, const struct baseline_config *config)
{
    *copy = *config;
    state_folder_copy(&copy->folder, &config->folder);
    copy->expected_rates = copy->expected_ports = copy->expected_link_layers = (struct names){0};
    names_add_all(&copy->expected_ports, &config->expected_ports);
    names_add_all(&copy->expected_rates, &config->expected_rates);
    names_add_all(&copy->expected_link_layers, &config->expected_link_layers);
}

void baseline_config_fini(struct baseline_config *config)
{
    state_folder_fini(&config->folder);
    names_fini(&config->expected_rates);
    names_fini(&config->expected_ports);
    names_fini(&config->expected_link_layers);
}
