#include "collectors/baseline/census.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/baseline/renames.h"
#include "collectors/host/device.h"
#include "collectors/schema/adapter.h"
#include "collectors/targets/target.h"

bool expected_ports_item_is_count(const char *item)
{
    return !item[strspn(item, "-+.0123456789")];
}

bool census_misses(const struct census *census, const struct port_record *record)
{
    return record_is_missing(record, census->devices, census->host) &&
           device_is_watched(census->host, record_last_name(record).text);
}

/* What is declared comes before what is remembered. */
static enum link_layer intended_layer(const struct census *census, const struct host_port *port)
{
    const char *declared =
        assignments_find(&census->config->expected_link_layers, port->device, port->number, true);
    const struct port_record *record =
        port_records_find(census->records, port->device, port->number);
    unsigned layer;

    if (port->role != ROLE_CABLE)
        return port->layer;
    if (declared && parse_choice(declared, link_layer_names, &layer))
        return layer;
    return record && *record->link ? record_link_layer(record) : port->layer;
}

static struct host_port look_at(const struct census *census, size_t row)
{
    const struct table *table = census->port_table;
    struct host_port port = {
        .row = row,
        .device = table_label(table, row, PORT_LABEL_DEVICE),
        .number = table_label(table, row, PORT_LABEL_PORT),
        .role = port_role_of(table, row),
        .state = table_value(table, row, PORT_STATE),
        .has_link =
            table_value(table, row, PORT_STATE) > LINK_DOWN || port_is_down_with_link(table, row),
        .layer = is_infiniband(table_label(table, row, PORT_LABEL_LINK_LAYER)) ? LAYER_INFINIBAND
                                                                               : LAYER_ETHERNET,
    };

    size_t device;
    const char *address = table_find(census->devices, KEY(port.device), 1, &device)
                              ? table_label(census->devices, device, DEVICE_LABEL_PCI_ADDRESS)
                              : "";
    port.is_unused = names_contain(&census->records->unused, *address ? address : port.device);
    port.intended_layer = intended_layer(census, &port);
    return port;
}

static size_t mark_named(struct census *census, const struct target *target, uint64_t roles)
{
    size_t count = 0;

    for (struct host_port *port = census->ports; port < census->ports + census->count; port++) {
        if ((roles & BIT(port->role)) && target_matches(target, port->device, port->number)) {
            port->is_named = true;
            count++;
        }
    }
    return count;
}

/* A pattern means cables, or virtual functions if it matches no cable. A plain name means any. */
static void apply_expected_item(struct census *census, const char *item)
{
    struct target target = target_parse(item, SIZE_MAX);

    if (!mark_named(census, &target, BIT(ROLE_CABLE)))
        mark_named(census, &target, strpbrk(item, "*?[") ? BIT(ROLE_VIRTUAL_FUNCTION) : UINT64_MAX);
    target_fini(&target);
}

/* One bit for each link layer that a cable has, or had when its card was last read. */
static uint64_t layers_of_cables(const struct census *census)
{
    uint64_t layers = 0;

    for (const struct host_port *port = census->ports; port < census->ports + census->count; port++)
        if (port->role == ROLE_CABLE)
            layers |= BIT(port->intended_layer);
    for (size_t i = 0; i < census->records->count; i++) {
        const struct port_record *record = &census->records->items[i];

        if (record_is_of_cable(record) &&
            !table_find(census->devices, KEY(record->device), 1, &(size_t){0}) &&
            device_is_watched(census->host, record_last_name(record).text))
            layers |= BIT(record_link_layer(record));
    }
    return layers;
}

/* While a Socket Direct port is Active through one link, it must be so through the other. */
static bool lags_behind_twin(const struct census *census, const struct host_port *port)
{
    const struct table *table = census->port_table;
    size_t twin;

    return port->role == ROLE_SOCKET_DIRECT && !port->is_unused && port->state != LINK_ACTIVE &&
           table_find(table, KEY(table_label(table, port->row, PORT_LABEL_PARENT), port->number), 2,
                      &twin) &&
           table_value(table, twin, PORT_STATE) == LINK_ACTIVE;
}

/* Where no cable is watched, as in a pod, the virtual functions are the ports. */
static void decide_standing(struct census *census)
{
    struct host_port *end = census->ports + census->count;
    uint64_t layers = layers_of_cables(census);
    enum port_role main_role = layers ? ROLE_CABLE : ROLE_VIRTUAL_FUNCTION;

    for (struct host_port *port = census->ports; port < end; port++)
        if (port->role == main_role)
            layers |= BIT(port->intended_layer);
    census->counted_layer = layers & BIT(LAYER_INFINIBAND) ? LAYER_INFINIBAND : LAYER_ETHERNET;
    for (struct host_port *port = census->ports; port < end; port++) {
        port->is_counted = (port->role == main_role || port->is_named) &&
                           port->intended_layer == census->counted_layer;
        port->is_named |= lags_behind_twin(census, port);
        port->is_judged = port->role == main_role || port->is_named;
    }
}

void census_take(struct census *census)
{
    const struct names *items = &census->config->expected_ports;

    census->ports = mem_alloc(table_row_count(census->port_table), sizeof(struct host_port));
    /* A row without info is from another collector, while `ports` waits for that device. */
    for (size_t row = 0; row < table_row_count(census->port_table); row++)
        if (table_value(census->port_table, row, PORT_INFO))
            census->ports[census->count++] = look_at(census, row);
    for (size_t i = 0; i < items->count; i++)
        if (!expected_ports_item_is_count(items->items[i].text))
            apply_expected_item(census, items->items[i].text);
    decide_standing(census);
}

void census_fini(struct census *census)
{
    free(census->ports);
}

struct row census_row(const struct census *census, const struct host_port *port)
{
    return snapshot_add_row(census->out, &port_schema, KEY(port->device, port->number));
}
