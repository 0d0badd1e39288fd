#include "exporter/unmatched.h"

#include "collectors/base/log.h"
#include "collectors/host/device.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"

static void warn(const char *setting, const char *item, const char *kind)
{
    log_warning("%s: %s matches no %s", setting, item, kind);
}

static void check_devices(const char *setting, const struct names *items, const char *sysfs,
                          bool takes_cards)
{
    struct names devices = {0};

    devices_list(&(struct collector_config){.sysfs = (char *)sysfs}, &devices);
    for (const struct name *item = items->items; item && item < items->items + items->count;
         item++) {
        bool matches = takes_cards && pci_adapter_at(sysfs, item->text).lacks_rdma_device;

        for (size_t i = 0; i < devices.count; i++)
            matches |=
                pattern_matches(item->text, devices.items[i].text, strlen(devices.items[i].text));
        if (!matches)
            warn(setting, item->text, "RDMA device");
    }
    names_fini(&devices);
}

static void check_ports(const char *setting, const struct names *items, bool are_assignments,
                        const struct table *ports)
{
    for (const struct name *item = items->items; item < items->items + items->count; item++) {
        struct target target = target_parse(
            item->text, are_assignments ? assignment_target_length(item->text) : SIZE_MAX);
        bool matches = !*target.name;

        for (size_t row = 0; !matches && row < table_row_count(ports); row++)
            matches = target_matches(&target, table_label(ports, row, PORT_LABEL_DEVICE),
                                     table_label(ports, row, PORT_LABEL_PORT));
        if (!matches)
            warn(setting, item->text, "port of this host");
        target_fini(&target);
    }
}

static bool matches_a_row(const struct target *target, const struct table *table)
{
    for (const struct name_label *label = name_labels; table && label->name; label++) {
        int name = schema_find_label(table_schema(table), label->name);
        int port = schema_find_label(table_schema(table), label->port);

        for (size_t row = 0; name >= 0 && row < table_row_count(table); row++)
            if (name_label_matches(label, target, table_label(table, row, (unsigned)name),
                                   port < 0 ? "" : table_label(table, row, (unsigned)port)))
                return true;
    }
    return false;
}

static void check_ignored(const struct policy_config *config, const struct snapshot *snapshot)
{
    struct alert_policy *policy = policy_new(config);

    for (size_t i = 0; i < policy->ignored_count; i++) {
        const struct target *target = &policy->ignored[i].target;
        const struct table_schema *schemas[] = {
            &port_schema,        &missing_device_schema, &ipoib_schema,
            &bond_member_schema, &collector_schema,      target->port ? &end_schema : &node_schema,
        };
        bool matches = name_label_matches(&name_labels[0], &(struct target){target->name, NULL},
                                          policy->instance, "");

        for (size_t j = 0; !matches && j < COUNT_OF(schemas); j++)
            matches = matches_a_row(target, snapshot_table(snapshot, schemas[j]));
        if (!matches)
            warn("alerts.ignore", config->ignored.items[i].text, "name that is known here");
    }
    policy_free(policy);
}

void unmatched_devices_warn(const struct collector_config *host)
{
    check_devices("host.include", &host->include, host->sysfs, false);
    check_devices("host.exclude", &host->exclude, host->sysfs, true);
}

void unmatched_targets_warn(struct agent *agent, const struct settings *settings)
{
    const struct collector_config *host = &settings->runner.collectors;
    struct alert_input input = agent_alert_input(agent);
    const struct table *ports = snapshot_table(input.snapshot, &port_schema);

    unmatched_devices_warn(host);
    if (settings->runner.enabled[COLLECTOR_PORTS]) {
        check_ports("host.roles", &host->roles, true, ports);
        check_ports("expect.rate", &settings->baseline.expected_rates, true, ports);
        check_ports("expect.link-layer", &settings->baseline.expected_link_layers, true, ports);
        check_ports("fabric.subnet-names", &settings->fabric.subnet_names, true, ports);
        check_ports("fabric.ports", &settings->fabric.ports, false, ports);
    }
    check_ignored(&settings->alerts.policy, input.snapshot);
    alert_input_release(input);
}
