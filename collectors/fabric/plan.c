#include "collectors/fabric/plan.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/schema/port.h"

enum { MAX_SHARDS = 256, KEY_FILE_LIMIT = 4096 };

bool shard_parse(const char *text, struct shard *shard)
{
    uint64_t index = 0;
    uint64_t count = 1;

    if (*text && (!parse_digits(&text, 10, &index) || *text++ != '/' ||
                  !parse_digits(&text, 10, &count) || *text))
        return false;
    *shard = (struct shard){(unsigned)index, (unsigned)count};
    return index < count && count <= MAX_SHARDS;
}

int m_key_load(const char *path, uint64_t *m_key, struct error *error)
{
    struct buf text = {0};

    *m_key = 0;
    if (!*path)
        return 0;

    int err = file_read_text(path, KEY_FILE_LIMIT, &text, error);
    const char *key = text_trim(buf_str(&text));
    /* Without 0x, OpenSM would read 0000000000000010 as octal and a person as hexadecimal. */
    if (!err && (!parse_u64(key, m_key) || (*m_key && (key[1] | 0x20) != 'x')))
        err = error_set(error, "%s: expected only the key, such as 0x0123456789abcdef", path);
    explicit_bzero(text.data, text.capacity);
    buf_fini(&text);
    return err ? error_set(error, "fabric.m-key-file: %s", error->text) : 0;
}

int fabric_plan_load(const struct fabric_config *config, const struct collector_config *host,
                     const struct baseline_config *baseline, struct fabric_use use,
                     struct fabric_plan **plan, struct error *error)
{
    struct fabric_plan *loaded = mem_alloc(1, sizeof(*loaded));
    const char *topology = use.declaration == DECLARATION_IGNORED ? "" : config->topology;
    int err = 0;

    collector_config_copy(&loaded->host, host);
    baseline_config_copy(&loaded->baseline, baseline);
    loaded->interval_ms = config->interval_ms;
    loaded->discovery_interval_ms = config->discovery_interval_ms;
    loaded->state_interval_ms = config->state_interval_ms;
    loaded->reset_saturated = config->reset_saturated;
    loaded->series = config->series;
    loaded->skips_managers = use.skips_managers;
    loaded->keeps_declaration = use.declaration != DECLARATION_STORED;
    loaded->topology_path = mem_strdup(topology);
    names_add_all(&loaded->ports, &config->ports);
    names_add_all(&loaded->subnet_names, &config->subnet_names);
    loaded->counters = use.counters;
    for (size_t i = 0; !use.links_only && i < config->counters.count; i++)
        loaded->counters |= port_counters_matching(config->counters.items[i].text);

    if (!shard_parse(use.links_only ? "" : config->shard, &loaded->shard))
        err = error_set(error, "fabric.shard: expected K/N");
    else if (*config->node_name_map && name_map_load(config->node_name_map, &loaded->names, error))
        err = error_set(error, "fabric.node-name-map: %s", error->text);
    else if (*topology && topology_file_load(topology, &loaded->topology, error))
        err = error_set(error, "fabric.topology: %s", error->text);
    if (err)
        fabric_plan_free(loaded);
    else
        *plan = loaded;
    return err;
}

int fabric_plan_check(const struct fabric_plan *plan, struct error *error)
{
    if (plan && name_map_check(plan->names, error))
        return error_set(error, "fabric.node-name-map: %s", error->text);
    return 0;
}

void fabric_plan_free(struct fabric_plan *plan)
{
    if (!plan)
        return;
    collector_config_fini(&plan->host);
    baseline_config_fini(&plan->baseline);
    names_fini(&plan->ports);
    names_fini(&plan->subnet_names);
    name_map_free(plan->names);
    free(plan->topology_path);
    topology_file_fini(&plan->topology);
    free(plan);
}
