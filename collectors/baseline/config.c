#include "collectors/baseline/config.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"

void baseline_config_copy(struct baseline_config *copy, const struct baseline_config *config)
{
    *copy = *config;
    state_folder_copy(&copy->folder, &config->folder);
    copy->expected_rates = copy->expected_ports = (struct names){0};
    names_add_all(&copy->expected_ports, &config->expected_ports);
    names_add_all(&copy->expected_rates, &config->expected_rates);
}

void baseline_config_fini(struct baseline_config *config)
{
    state_folder_fini(&config->folder);
    names_fini(&config->expected_rates);
    names_fini(&config->expected_ports);
}

bool baseline_age(uint64_t *gone_since, uint64_t now, uint64_t forget_after_ms, bool *changed)
{
    /* A clock that was set back must not make the wait longer. */
    if (!*gone_since || *gone_since > now) {
        *gone_since = now;
        *changed = true;
    }
    return now - *gone_since >= MAX(forget_after_ms / SECOND_MS, 1);
}
