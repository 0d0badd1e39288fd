#include "collectors/baseline/missing_cards.h"

#include "collectors/base/clock.h"
#include "collectors/host/device.h"
#include "collectors/schema/adapter.h"

void bus_listing_fini(struct bus_listing *bus)
{
    names_fini(&bus->adapters);
    bus->valid_until_ms = 0;
}

static struct row add_row(const struct census *census, const char *const *key, bool lacks_driver)
{
    struct row row = snapshot_add_row(census->out, &missing_device_schema, key);

    row_set(row, DEVICE_MISSING, 1);
    row_flag(row, DEVICE_DRIVERLESS, lacks_driver);
    return row;
}

static bool is_known(const struct census *census, const char *address)
{
    for (size_t row = 0; row < table_row_count(census->devices); row++)
        if (strcmp(table_label(census->devices, row, DEVICE_LABEL_PCI_ADDRESS), address) == 0)
            return true;
    for (size_t i = 0; i < census->records->count; i++)
        if (strcmp(census->records->items[i].pci_address, address) == 0)
            return true;
    return names_contain(&census->records->unused, address);
}

void missing_cards_list_strangers(const struct census *census, const struct bus_listing *bus,
                                  struct names *addresses)
{
    for (size_t i = 0; i < bus->adapters.count; i++) {
        const char *address = bus->adapters.items[i].text;

        if (is_known(census, address) || !device_is_watched(census->host, address))
            continue;

        struct pci_adapter adapter = pci_adapter_at(census->host->sysfs, address);
        /* Many Ethernet cards run with their driver, and without RDMA. */
        if (adapter.lacks_rdma_device && (adapter.is_infiniband || !adapter.has_driver))
            names_add(addresses, address, 0);
    }
}

static size_t publish_strangers(const struct census *census, const struct bus_listing *bus)
{
    struct names addresses = {0};
    size_t counted = 0;

    missing_cards_list_strangers(census, bus, &addresses);
    for (size_t i = 0; i < addresses.count; i++) {
        const char *address = addresses.items[i].text;

        add_row(census, KEY(address, "", address), true);
        counted += census->counted_layer == LAYER_ETHERNET ||
                   pci_adapter_at(census->host->sysfs, address).is_infiniband;
    }
    names_fini(&addresses);
    return counted;
}

static bool misses_a_cable(const struct census *census)
{
    for (size_t i = 0; i < census->records->count; i++)
        if (record_is_of_cable(&census->records->items[i]) &&
            census_misses(census, &census->records->items[i]))
            return true;
    return false;
}

/* The second link of a Socket Direct card goes when its cable's device does. */
static void publish_record(const struct census *census, const struct port_record *record)
{
    bool is_auxiliary = strcmp(record->role, port_role_names[ROLE_SOCKET_DIRECT]) == 0;

    if (!census_misses(census, record) || (is_auxiliary && misses_a_cable(census)))
        return;

    struct row row =
        add_row(census, KEY(record->device, record->guid, record->pci_address),
                pci_adapter_at(census->host->sysfs, record->pci_address).lacks_rdma_device);
    row_flag(row, DEVICE_AUXILIARY, is_auxiliary);
}

size_t missing_cards_publish(const struct census *census, struct bus_listing *bus, uint64_t now_ms)
{
    for (size_t i = 0; i < census->records->count; i++)
        publish_record(census, &census->records->items[i]);
    if (now_ms >= bus->valid_until_ms) {
        bus_listing_fini(bus);
        pci_list_adapters(census->host->sysfs, &bus->adapters);
        bus->valid_until_ms = now_ms + MINUTE_MS;
    }
    return publish_strangers(census, bus);
}
