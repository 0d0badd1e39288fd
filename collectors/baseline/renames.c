#include "collectors/baseline/renames.h"

#include "collectors/base/text.h"
#include "collectors/host/device.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"

#include <stdio.h>

struct inventory {
    struct port_records *records;
    const struct table *devices;
    const struct collector_config *host;
};

struct device_name record_last_name(const struct port_record *record)
{
    struct device_name name;

    text_copy(name.text, strcspn(record->device, "@") + 1, record->device);
    return name;
}

static bool has_guid(const struct table *devices, size_t row, const struct port_record *record)
{
    return strcmp(table_label(devices, row, DEVICE_LABEL_GUID), record->guid) == 0;
}

/* A device that is slow to answer, or not watched, has no row, but is still in sysfs. */
static bool is_in_place(const struct inventory *inventory, const struct port_record *record,
                        bool is_seen_elsewhere)
{
    size_t row;

    return table_find(inventory->devices, KEY(record->device), 1, &row)
               ? has_guid(inventory->devices, row, record)
               : !is_seen_elsewhere && device_exists(inventory->host, record->device);
}

static bool card_is_present(const struct table *devices, const struct port_record *record)
{
    for (size_t row = 0; row < table_row_count(devices); row++)
        if (has_guid(devices, row, record))
            return true;
    return false;
}

/* That of the same card, or else that of the card which it has replaced in its slot. */
static struct port_record *find_stray(const struct inventory *inventory, size_t device,
                                      const char *port)
{
    const char *slot = table_label(inventory->devices, device, DEVICE_LABEL_PCI_ADDRESS);
    struct port_record *replaced = NULL;

    for (size_t i = 0; i < inventory->records->count; i++) {
        struct port_record *record = &inventory->records->items[i];
        bool same_card = *record->guid && has_guid(inventory->devices, device, record);
        bool same_slot = *slot && strcmp(record->pci_address, slot) == 0;

        if ((!same_card && !same_slot) || strcmp(record->port, port) != 0 ||
            is_in_place(inventory, record, same_card && same_slot))
            continue;
        if (same_card)
            return record;
        if (!card_is_present(inventory->devices, record))
            replaced = record;
    }
    return replaced;
}

static void displace(struct port_record *record)
{
    struct device_name name = record_last_name(record);

    snprintf(record->device, sizeof(record->device), "%.200s@%s", name.text,
             *record->pci_address ? record->pci_address : record->guid);
}

static bool both_differ(const char *one, const char *other)
{
    return *one && *other && strcmp(one, other) != 0;
}

/* Where no known card is left, as in a virtual machine on another host, all are simply new. */
static bool has_lost_its_name(const struct inventory *inventory, const struct port_record *record,
                              size_t holder, enum port_role role)
{
    const struct table *devices = inventory->devices;
    bool is_same_machine = !role_is_remembered(role);

    for (size_t i = 0; i < inventory->records->count; i++)
        is_same_machine |= card_is_present(devices, &inventory->records->items[i]);
    return is_same_machine &&
           both_differ(record->guid, table_label(devices, holder, DEVICE_LABEL_GUID)) &&
           both_differ(record->pci_address, table_label(devices, holder, DEVICE_LABEL_PCI_ADDRESS));
}

static void follow_port(const struct inventory *inventory, size_t device, const char *port,
                        enum port_role role)
{
    const char *name = table_label(inventory->devices, device, DEVICE_LABEL_DEVICE);
    struct port_records *records = inventory->records;
    struct port_record *namesake = port_records_find(records, name, port);
    bool is_remembered = role_is_remembered(role);

    if (namesake && has_guid(inventory->devices, device, namesake)) {
        if (!is_remembered)
            port_records_remove(records, namesake);
        return;
    }

    struct port_record *own = is_remembered ? find_stray(inventory, device, port) : NULL;
    if (own == namesake)
        return;
    if (namesake && (own || has_lost_its_name(inventory, namesake, device, role))) {
        displace(namesake);
        records->changed = true;
    }
    if (own) {
        COPY_TEXT(own->device, name);
        records->changed = true;
    }
}

void renames_follow(struct port_records *records, const struct table *ports,
                    const struct table *devices, const struct collector_config *host)
{
    size_t device;

    for (size_t row = 0; row < table_row_count(ports); row++)
        if (table_value(ports, row, PORT_INFO) &&
            table_find(devices, KEY(table_label(ports, row, PORT_LABEL_DEVICE)), 1, &device))
            follow_port(&(struct inventory){records, devices, host}, device,
                        table_label(ports, row, PORT_LABEL_PORT), port_role_of(ports, row));
}

/* A card that has lost its name may have one that is not watched. */
static bool card_exists(const struct port_record *record, const struct collector_config *host)
{
    return strchr(record->device, '@') ? device_exists_in_slot(host, record->pci_address)
                                       : device_exists(host, record->device);
}

bool record_is_missing(const struct port_record *record, const struct table *devices,
                       const struct collector_config *host)
{
    size_t row;

    return !table_find(devices, KEY(record->device), 1, &row) && !card_exists(record, host);
}
