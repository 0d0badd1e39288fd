#include "collectors/runner/collector.h"

#include "collectors/base/mem.h"

const struct collector *const all_collectors[COLLECTOR_COUNT] = {
    [COLLECTOR_PORTS] = &ports_collector, [COLLECTOR_PMA] = &pma_collector,
    [COLLECTOR_SM] = &sm_collector,       [COLLECTOR_PCIE] = &pcie_collector,
    [COLLECTOR_HWMON] = &hwmon_collector, [COLLECTOR_ETHTOOL] = &ethtool_collector,
    [COLLECTOR_IPOIB] = &ipoib_collector, [COLLECTOR_BOND] = &bond_collector,
};

void collector_config_copy(struct collector_config *copy, const struct collector_config *config)
{
    *copy = *config;
    copy->sysfs = mem_strdup(config->sysfs);
    copy->procfs = mem_strdup(config->procfs);
    copy->include = copy->exclude = copy->roles = (struct names){0};
    names_add_all(&copy->include, &config->include);
    names_add_all(&copy->exclude, &config->exclude);
    names_add_all(&copy->roles, &config->roles);
}

void collector_config_fini(struct collector_config *config)
{
    free(config->sysfs);
    free(config->procfs);
    names_fini(&config->include);
    names_fini(&config->exclude);
    names_fini(&config->roles);
}
