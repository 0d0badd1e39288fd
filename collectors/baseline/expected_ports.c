#include "collectors/baseline/expected_ports.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/host/device.h"
#include "collectors/schema/adapter.h"
#include "collectors/targets/target.h"

enum {
    MOST_PORTS = 65536,
    MOST_LISTED_DEVICES = 1024,
    SPARE_PORTS = 2, /* one card may have been fitted and left without cables */
};

/* Of the counted ports. */
struct tally {
    uint64_t accounted; /* up, or reported under their own name */
    uint64_t idle;      /* down, with nothing to say that they should not be */
    bool incomplete;
};

bool expected_ports_item_is_valid(const char *item)
{
    struct target target = target_parse(item, SIZE_MAX);
    uint64_t number = 0;
    bool is_valid = expected_ports_item_is_count(item)
                        ? parse_u64(item, &number) && number <= MOST_PORTS
                        : *target.name && !strchr(target.name, ':') &&
                              (!target.port || strpbrk(target.port, "*?[") ||
                               (parse_u64(target.port, &number) && number < UINT8_MAX));

    target_fini(&target);
    return is_valid;
}

static bool is_expected(const struct census *census, const struct host_port *port)
{
    return port->is_named ||
           (port->is_judged && (port->intended_layer != port->layer ||
                                port_records_find(census->records, port->device, port->number)));
}

static bool is_idle(const struct census *census, const struct host_port *port)
{
    return port->is_judged && !port->has_link && !is_expected(census, port);
}

static void count_ports(const struct census *census, struct tally *tally)
{
    for (const struct host_port *port = census->ports; port < census->ports + census->count;
         port++) {
        if (!port->is_judged)
            row_set(census_row(census, port), PORT_SECONDARY, 1);
        if (is_expected(census, port))
            row_set(census_row(census, port), PORT_EXPECTED_UP, 1);
        if (port->is_counted)
            *(is_idle(census, port) ? &tally->idle : &tally->accounted) += 1;
        tally->incomplete |= port->is_counted && !port->state;
    }
    for (size_t i = 0; i < census->records->count; i++) {
        const struct port_record *record = &census->records->items[i];

        tally->accounted += record_is_of_cable(record) && census_misses(census, record) &&
                            record_link_layer(record) == census->counted_layer;
    }
}

/* Whether a port or a record speaks for the target, or a device that is slow to answer may. */
static bool is_covered(const struct census *census, const struct names *present,
                       const struct target *target)
{
    const struct target of_device = {target->name, NULL};
    size_t row;

    for (size_t i = 0; i < census->records->count; i++) {
        const char *device = census->records->items[i].device;

        if (target_matches(&of_device, device, "") && !names_contain(present, device))
            return true;
    }
    for (size_t i = 0; i < present->count; i++)
        if (target_matches(&of_device, present->items[i].text, "") &&
            !table_find(census->devices, KEY(present->items[i].text), 1, &row))
            return true;
    for (const struct host_port *port = census->ports; port < census->ports + census->count; port++)
        if (target_matches(target, port->device, port->number) &&
            (port->is_named || !strpbrk(target->name, "*?[")))
            return true;
    return false;
}

/* By the device's name, unless only the port is lacking. */
static void add_missing(const struct names *present, const struct target *target,
                        struct names *missing)
{
    bool has_device = false;

    for (size_t i = 0; i < present->count; i++)
        has_device |=
            target_matches(&(struct target){target->name, NULL}, present->items[i].text, "");
    if (has_device && target->port)
        names_add_format(missing, "%s:%s", target->name, target->port);
    else
        names_add(missing, target->name, 0);
}

/* Each name of a hostlist must exist, and any other target must match something. */
static void list_missing(const struct census *census, const struct names *present, const char *item,
                         struct names *missing)
{
    struct target target = target_parse(item, SIZE_MAX);
    struct names names = {0};

    if (!pattern_list_names(target.name, MOST_LISTED_DEVICES, &names))
        names_add(&names, target.name, 0);
    for (size_t i = 0; i < names.count; i++) {
        const struct target one = {names.items[i].text, target.port};

        if (!is_covered(census, present, &one))
            add_missing(present, &one, missing);
    }
    names_fini(&names);
    target_fini(&target);
}

static void list_present(const struct census *census, struct names *present, struct tally *tally)
{
    size_t row;

    devices_list(census->host, present);
    for (size_t i = 0; i < present->count; i++)
        tally->incomplete |= !table_find(census->devices, KEY(present->items[i].text), 1, &row);
}

/* A named device that was never seen has no record to report it. */
static void publish_missing(const struct census *census, size_t driverless, struct tally *tally)
{
    const struct names *items = &census->config->expected_ports;
    struct names present = {0};
    struct names missing = {0};

    list_present(census, &present, tally);
    for (size_t i = 0; i < items->count; i++)
        if (!expected_ports_item_is_count(items->items[i].text))
            list_missing(census, &present, items->items[i].text, &missing);
    names_sort(&missing);
    /* A card without a driver has no name. If such cards explain all, their alerts say it better.
     */
    for (size_t i = 0; missing.count > driverless && i < missing.count; i++) {
        row_set(snapshot_add_row(census->out, &missing_device_schema,
                                 KEY(missing.items[i].text, "", "")),
                DEVICE_MISSING, 1);
        tally->accounted++;
    }
    names_fini(&missing);
    names_fini(&present);
}

static bool has_bare_item(const struct names *assignments)
{
    for (size_t i = 0; i < assignments->count; i++)
        if (!assignment_target_length(assignments->items[i].text))
            return true;
    return false;
}

/* Whoever expects a rate, a link layer or an IPoIB setting expects at least one port. That need
 * not be a counted port if the rate or the link layer is for certain devices. */
static uint64_t wanted_count(const struct census *census)
{
    const struct baseline_config *config = census->config;
    const struct names *items = &config->expected_ports;
    bool has_other_link = false;

    for (size_t i = 0; i < census->count; i++)
        has_other_link |=
            census->ports[i].is_judged && census->ports[i].has_link && !census->ports[i].is_counted;

    uint64_t count =
        has_bare_item(&config->expected_rates) ||
        (!has_other_link && config->expected_rates.count + config->expected_link_layers.count) ||
        census->host->expected_ipoib_mtu || census->host->expected_ipoib_mode != IPOIB_MODE_ANY;
    for (size_t i = 0; i < items->count; i++) {
        uint64_t number;

        if (expected_ports_item_is_count(items->items[i].text) &&
            parse_u64(items->items[i].text, &number))
            count = number;
    }
    return count;
}

static void publish_shortfall(const struct census *census, uint64_t wanted,
                              const struct tally *tally)
{
    struct row host = snapshot_add_row(census->out, &host_schema, NULL);
    uint64_t shortfall = wanted - MIN(wanted, tally->accounted);
    /* Only if every idle port is needed can it be told which ones are meant. */
    bool needs_all = tally->idle <= shortfall;

    row_set(host, HOST_EXPECTED_PORTS, wanted);
    if (tally->incomplete)
        return;
    row_set(host, HOST_EXPECTED_PORTS_DOWN, needs_all ? 0 : shortfall);
    row_set(host, HOST_EXPECTED_PORTS_MISSING, needs_all ? shortfall - tally->idle : 0);
    for (size_t i = 0; needs_all && i < census->count; i++)
        if (census->ports[i].is_counted && is_idle(census, &census->ports[i]))
            row_set(census_row(census, &census->ports[i]), PORT_EXPECTED_UP, 1);
}

/* With nothing declared or remembered, a host that is not on its network at all is still no
 * healthy host. An Ethernet link does not make up for more InfiniBand ports than one card has. */
static void publish_isolation(const struct census *census, struct tally *tally)
{
    struct names present = {0};
    uint64_t waiting = 0;
    bool all_idle = true;

    for (const struct host_port *port = census->ports; port < census->ports + census->count;
         port++) {
        waiting += port->is_counted && !port->is_unused;
        all_idle &= !port->is_judged || is_idle(census, port);
    }
    if (tally->accounted || waiting <= (all_idle ? 0 : SPARE_PORTS))
        return;
    list_present(census, &present, tally);
    names_fini(&present);
    if (!tally->incomplete)
        row_set(snapshot_add_row(census->out, &host_schema, NULL), HOST_PORTS_WITHOUT_LINK,
                waiting);
}

/* NVIDIA's fabric manager activates some of a bridge's ports, and need not activate all. */
static void publish_bridge(const struct census *census)
{
    uint64_t waiting = 0;
    bool is_managed = false;

    for (const struct host_port *port = census->ports; port < census->ports + census->count;
         port++) {
        if (port->role == ROLE_NVSWITCH_BRIDGE && !port->is_judged) {
            is_managed |= port->state >= LINK_ACTIVE;
            waiting += port->state && !port->is_unused;
        }
    }
    if (waiting && !is_managed)
        row_set(snapshot_add_row(census->out, &host_schema, NULL), HOST_NVSWITCH_PORTS_INACTIVE,
                waiting);
}

void expected_ports_publish(const struct census *census, size_t driverless)
{
    uint64_t wanted = wanted_count(census);
    struct tally tally = {0};

    count_ports(census, &tally);
    publish_bridge(census);
    if (wanted || census->config->expected_ports.count)
        publish_missing(census, driverless, &tally);
    else if (!driverless)
        publish_isolation(census, &tally);
    /* Those cards can stand only for ports that do not exist, and not for ports that are down. */
    tally.accounted += MIN(driverless, wanted - MIN(wanted, tally.accounted + tally.idle));
    if (wanted)
        publish_shortfall(census, wanted, &tally);
}
