/* Writes the files that come from the C tables, below a checkout: ibwatch-reference FOLDER */
#include "alerts/prometheus/rule_file.h"
#include "collectors/base/file.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/schema/schema.h"
#include "docs/generate/generate.h"
#include "exporter/command.h"

void put_heading(struct buf *out, const char *title, const char *source, const char *introduction)
{
    buf_printf(out,
               "# %s\n\n<!-- Generated from %s by `cmake --build build --target docs`. -->\n\n%s\n",
               title, source, introduction);
}

static void put_label_names(struct buf *out, const struct table_schema *schema, unsigned first,
                            unsigned end)
{
    for (unsigned i = first; i < end; i++)
        buf_printf(out, "%s`%s`", i > first ? ", " : "", schema->labels[i].name);
}

static void put_metric(struct buf *out, const struct table_schema *schema,
                       const struct column *column)
{
    buf_printf(out, "| `%s%s%s` | %s | %s", schema->prefix,
               schema->named_by_first_label ? schema->labels[0].name : "", column->name,
               column->kind == METRIC_COUNTER ? "counter" : "gauge", column->help);
    if (column->kind == METRIC_INFO) {
        buf_put_str(out, " Adds ");
        put_label_names(out, schema, schema->key_count, schema->label_count);
        buf_put_char(out, '.');
    }
    if (column->kind == METRIC_SATURATION)
        buf_put_str(out, " Adds `counter`.");
    if (column->ceiling)
        buf_printf(out, " Narrow register: %d bits.", __builtin_popcount(column->ceiling));
    buf_put_str(out, " |\n");
}

static void write_metrics(struct buf *out)
{
    put_heading(out, "Metrics", "collectors/schema",
                "A value or a label that cannot be read is left out, and is never reported as 0. "
                "Counters have\n"
                "the hardware's own values, so clearing a counter shows as a counter reset.\n"
                "[Collectors](collectors.md) says where each metric comes from.");
    for (const struct table_schema *const *at = all_schemas; *at; at++) {
        const struct table_schema *schema = *at;

        buf_printf(out, "\n## %s\n\n", schema->title);
        if (schema->key_count > 0) {
            buf_put_str(out, "Labels: ");
            put_label_names(out, schema, schema->named_by_first_label, schema->key_count);
            buf_put_str(out, ".\n\n");
        }
        buf_put_str(out, "| Metric | Type | Meaning |\n|---|---|---|\n");
        for (unsigned i = 0; i < schema->column_count; i++)
            if (!(schema->unused_columns & BIT(i)))
                put_metric(out, schema, &schema->columns[i]);
    }
}

static void put_values(struct buf *out, const struct setting *setting)
{
    switch (setting->type) {
    case SETTING_SWITCH:
        buf_put_str(out, "true, false");
        break;
    case SETTING_NUMBER:
    case SETTING_DURATION:
    case SETTING_SIZE:
        setting_format_range(setting, out);
        break;
    case SETTING_CHOICE:
        for (size_t i = 0; setting->choices[i]; i++)
            buf_printf(out, "%s%s", i ? ", " : "", setting->choices[i]);
        break;
    case SETTING_TEXT:
    case SETTING_LIST:
        buf_printf(out, "`%s`%s", setting->placeholder,
                   setting->type == SETTING_LIST ? ", ..." : "");
        break;
    }
}

static void put_options(struct buf *out, const struct command *command)
{
    if (command->options)
        buf_put_str(out, "\n| Option | Meaning |\n|---|---|\n");
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        struct buf synopsis = {0};

        if (!(command->options & BIT(id)))
            continue;
        option_synopsis(&all_options[id], &synopsis);
        buf_put_str(out, "| `");
        for (const char *at = buf_str(&synopsis); *at; at++)
            buf_printf(out, "%s%c", *at == '|' ? "\\" : "", *at);
        buf_printf(out, "` | %s |\n", all_options[id].help);
        buf_fini(&synopsis);
    }
}

static void put_command(struct buf *out, const struct command *command)
{
    buf_printf(out, "\n## ibwatch %s\n\n`ibwatch ", command->name);
    command_synopsis(command, out);
    buf_printf(out, "`\n\n%s\n%s\n", command->summary, command->details);
    put_options(out, command);
    buf_put_str(out, "\nMain [settings](#settings):");
    for (const char *const *name = command->settings; *name; name++)
        buf_printf(out, " `%s`%s", *name, name[1] ? "," : ".\n");
    if (command->exit_codes)
        buf_printf(out, "\nExit codes: %s\n", command->exit_codes);
    buf_put_str(out, "\n```sh\n");
    for (const struct example *example = command->examples; example->purpose; example++)
        buf_printf(out, "# %s\nibwatch %s\n", example->purpose, example->arguments);
    buf_put_str(out, "```\n");
}

static void write_settings(struct buf *out)
{
    put_heading(out, "Commands and settings", "exporter/{commands,config}/table.c",
                "[Configuration](configuration.md) says how to give a setting as a flag, a "
                "variable or in the file.\n");
    buf_put_str(out, "| Command | Purpose |\n|---|---|\n");
    for (const struct command *command = all_commands; command->name; command++)
        buf_printf(out, "| [`%1$s`](#ibwatch-%1$s) | %2$s |\n", command->name, command->summary);
    for (const struct command *command = all_commands; command->name; command++)
        put_command(out, command);
    buf_put_str(out,
                "\n## Settings\n\n| Setting | Default | Takes | Meaning |\n|---|---|---|---|\n");
    for (const struct setting *setting = all_settings; setting->name; setting++) {
        const char *quote = *setting->fallback ? "`" : "";

        buf_printf(out, "| `%s` | %s%s%s | ", setting->name, quote, setting->fallback, quote);
        put_values(out, setting);
        buf_printf(out, " | %s%s |\n", setting->help,
                   setting->needs_restart ? " A change needs a restart." : "");
    }
}

static struct alert_policy *default_policy(void)
{
    struct settings settings;

    settings_init(&settings);

    struct alert_policy *policy = policy_new(&settings.alerts.policy);
    settings_fini(&settings);
    return policy;
}

static void write_rule_file(struct buf *out)
{
    struct alert_policy *policy = default_policy();

    rule_file_write(policy, out);
    policy_free(policy);
}

static void put_rule(const struct alert_policy *policy, const struct rule *rule, struct buf *out)
{
    uint64_t severities = 0;
    uint64_t scopes = 0;

    for (const struct condition *condition = rule->conditions; condition->subject; condition++) {
        severities |= BIT(policy_severity(policy, rule, condition));
        scopes |= BIT(condition->subject->scope);
    }
    buf_printf(out, "| `" RULE_PREFIX "%s` | %s | ", rule->name, rule->meaning);
    for (; severities; severities &= severities - 1)
        buf_printf(out, "%s%s", severity_name((enum severity)__builtin_ctzll(severities)),
                   severities & (severities - 1) ? ", " : " | ");
    for (; scopes; scopes &= scopes - 1)
        buf_printf(out, "%s%s", scope_name((enum scope)__builtin_ctzll(scopes)),
                   scopes & (scopes - 1) ? ", " : " | ");
    format_duration(out, rule->hold_ms);
    buf_put_str(out, " |\n");
}

static void write_catalogue(struct buf *out)
{
    struct alert_policy *policy = default_policy();

    put_heading(out, "The catalogue of alerts", "alerts/rules.c",
                "The [runbook](alerts.md) says what to do about each alert, and the `alerts.*` "
                "[settings](settings.md) give\nthe thresholds. Only Prometheus has the alerts "
                "whose scope is `fleet`.\n");
    buf_put_str(out, "| Alert | Meaning | Severity | Scope | Hold |\n|---|---|---|---|---|\n");
    for (size_t i = 0; i < RULE_COUNT; i++)
        put_rule(policy, &all_rules[i], out);
    policy_free(policy);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *file;
        void (*write)(struct buf *out);
    } pages[] = {
        {"docs/metrics.md", write_metrics},
        {"docs/settings.md", write_settings},
        {"docs/oids.md", write_oids},
        {"docs/catalogue.md", write_catalogue},
        {"deploy/ibwatch.8", write_man_page},
        {"deploy/completion.bash", write_completion},
        {"deploy/ibwatch.conf", write_sample_config},
        {"snmp/mibs/IBWATCH-MIB.txt", write_mib},
        {"snmp/templates/snmp_exporter.yml", write_snmp_exporter},
        {"alerts/prometheus/alerts.yml", write_rule_file},
    };
    int err = 0;

    if (argc != 2) {
        log_error("usage: ibwatch-reference FOLDER");
        return EXIT_USAGE;
    }
    for (size_t i = 0; !err && i < COUNT_OF(pages); i++) {
        char *path = mem_format("%s/%s", argv[1], pages[i].file);
        struct buf page = {0};

        pages[i].write(&page);
        err = file_replace(path, page.data, page.length);
        if (err)
            log_error("cannot write %s: %s", path, strerror(-err));
        buf_fini(&page);
        free(path);
    }
    return err ? EXIT_FAILED : EXIT_OK;
}
