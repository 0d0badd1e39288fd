/* Plays series to the alert engine: alert-replay [--SETTING=VALUE]...
 *
 * Each line of input is one moment, {"ms": 0, "series": [[name, labels, value], ...]}, and gets a
 * line of output as from /api/v1/alerts. */
#include "alerts/engine.h"
#include "collectors/base/log.h"
#include "collectors/base/text.h"
#include "collectors/schema/schema.h"
#include "exporter/command.h"
#include "tests/rigs/replay_topology.h"

#include <math.h>
#include <unistd.h>

static const char *label_of(json_t *labels, const struct table_schema *schema, unsigned label)
{
    const char *value = json_string_value(json_object_get(labels, schema->labels[label].name));

    return value ? value : "";
}

/* False if the series has a label that ibwatch does not give it. */
static bool add_cell(struct snapshot *snapshot, const struct table_schema *schema, unsigned column,
                     json_t *series)
{
    enum metric_kind kind = schema->columns[column].kind;
    json_t *labels = json_array_get(series, 1);
    double value = json_number_value(json_array_get(series, 2));
    const char *key[8] = {0};
    size_t known = 0;

    /* The table tells this from the counters. */
    if (kind == METRIC_SATURATION)
        return true;
    for (unsigned i = 0; i < schema->key_count; i++)
        key[i] = label_of(labels, schema, i);

    struct row row = snapshot_add_row(snapshot, schema, key);
    for (unsigned i = 0; i < (kind == METRIC_INFO ? schema->label_count : schema->key_count); i++) {
        row_set_label(row, i, label_of(labels, schema, i));
        known += *label_of(labels, schema, i) != '\0';
    }
    for (unsigned i = 0; i < schema->columns[column].decimals; i++)
        value *= 10;
    row_set(row, column, (uint64_t)llround(value));
    return known == json_object_size(labels);
}

static bool add_series(struct snapshot *snapshot, json_t *series)
{
    const char *name = json_string_value(json_array_get(series, 0));

    for (const struct table_schema *const *schema = all_schemas; *schema; schema++) {
        const char *ending = text_after(name, (*schema)->prefix);

        for (unsigned i = 0; ending && i < (*schema)->column_count; i++)
            if (strcmp(ending, (*schema)->columns[i].name) == 0 &&
                !((*schema)->unused_columns & BIT(i)))
                return add_cell(snapshot, *schema, i, series);
    }
    return false;
}

static bool play(struct alert_engine *engine, const struct alert_policy *policy, json_t *moment,
                 const struct topology **last)
{
    struct snapshot *snapshot = snapshot_new();
    uint64_t now_ms = (uint64_t)json_integer_value(json_object_get(moment, "ms"));
    bool is_sound = true;
    json_t *series;
    size_t i;

    json_array_foreach(json_object_get(moment, "series"), i, series) {
        if (!add_series(snapshot, series)) {
            log_error("ibwatch has no such series as %s",
                      json_string_value(json_array_get(series, 0)));
            is_sound = false;
        }
    }
    snapshot_seal(snapshot);

    const struct topology *topology = topology_of_series(snapshot, *last);
    topology_release(*last);
    *last = topology;
    alert_engine_step(
        engine, policy,
        &(struct alert_input){snapshot, .now_ms = now_ms, .wall_ms = now_ms, .topology = topology},
        (struct alert_visitor){0});
    snapshot_release(snapshot);

    json_t *alerts = alert_engine_json(engine);
    json_dumpf(alerts, stdout, 0);
    putchar('\n');
    json_decref(alerts);
    return is_sound;
}

int main(int argc, char **argv)
{
    struct invocation invocation;
    struct error error;
    bool is_sound = true;

    (void)argc;
    if (command_line_parse(&invocation, argv, &error) ||
        settings_load(&invocation.settings, &invocation.flags, environ, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }

    struct alert_policy *policy = policy_new(&invocation.settings.alerts.policy);
    struct alert_engine *engine = alert_engine_new();
    const struct topology *topology = NULL;
    for (json_t *moment; (moment = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));
         json_decref(moment))
        is_sound &= play(engine, policy, moment, &topology);
    topology_release(topology);
    alert_engine_free(engine);
    policy_free(policy);
    settings_fini(&invocation.settings);
    invocation_fini(&invocation);
    return is_sound ? EXIT_OK : EXIT_FAILED;
}
