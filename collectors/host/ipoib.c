/* The `ipoib` collector: each IPoIB interface and P_Key child, tied to its device and port. */
#include "collectors/base/clock.h"
#include "collectors/base/file.h"
#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/host/device.h"
#include "collectors/partitions/pkeys.h"
#include "collectors/schema/network.h"

#include <errno.h>
#include <net/if.h>

struct interface {
    struct sysfs_text parent; /* of a child */
    struct sysfs_text device; /* empty if unknown */
    struct short_text port;
    uint64_t tied_until_ms; /* udev may yet rename the device or the parent */
};

static struct sysfs_text find_parent(const struct reading *reading, struct sysfs_folder *netdev)
{
    struct sysfs_text parent = sysfs_text(netdev, "parent", SYSFS_QUIET);
    struct sysfs_text link = sysfs_text(netdev, "iflink", SYSFS_QUIET);

    /* A child that was made through netlink has only the parent's index. */
    if (*parent.text || strcmp(link.text, sysfs_text(netdev, "ifindex", SYSFS_QUIET).text) == 0)
        return parent;

    const struct names *netdevs = sysfs_list(sysfs_folder(reading->sysfs, "class/net"));
    for (size_t i = 0; i < netdevs->count && !*parent.text; i++) {
        struct sysfs_folder *other = netdev_folder(reading->sysfs, netdevs->items[i].text);

        if (strcmp(link.text, sysfs_text(other, "ifindex", SYSFS_QUIET).text) == 0)
            COPY_TEXT(parent.text, netdevs->items[i].text);
    }
    return parent;
}

static bool find_port_by_guid(const struct reading *reading, const struct names *devices,
                              uint64_t guid, struct interface *interface)
{
    bool found = false;

    for (size_t i = 0; guid && i < devices->count; i++) {
        const char *device = devices->items[i].text;
        struct device_port port;

        if (!device_is_watched(&reading->context->config, device))
            continue;
        for (size_t at = 0; device_next_port(device_folder(reading->sysfs, device), &at, &port);) {
            if (port_guid(&port) == guid && (!found || port_declines_sm(&port))) {
                COPY_TEXT(interface->device.text, device);
                interface->port = text_of_number(port.number);
                found = true;
            }
        }
    }
    return found;
}

/* The GUID is the surest sign of the port: old kernels give every interface dev_port 0. */
static void find_port(const struct reading *reading, struct sysfs_folder *netdev,
                      struct interface *interface)
{
    const struct names *own = sysfs_list(sysfs_child(netdev, "device/infiniband"));
    const struct names *candidates =
        own->count ? own : sysfs_list(sysfs_folder(reading->sysfs, "class/infiniband"));

    if (find_port_by_guid(reading, candidates, netdev_port_guid(netdev), interface) || !own->count)
        return;
    COPY_TEXT(interface->device.text, own->items[0].text);
    interface->port = text_of_number(netdev_port_number(netdev));
}

static bool ipoib_open(const struct reading *reading, void **state)
{
    struct sysfs_folder *netdev = netdev_folder(reading->sysfs, reading->name);

    /* A bond of IPoIB interfaces has their type too. */
    if (!netdev_is_ipoib(netdev) || sysfs_exists(sysfs_child(netdev, "bonding")))
        return false;

    struct interface found = {
        .parent = find_parent(reading, netdev),
        .tied_until_ms = reading->now_ms + MINUTE_MS,
    };
    if (*found.parent.text)
        find_port(reading, netdev_folder(reading->sysfs, found.parent.text), &found);
    if (!*found.device.text)
        find_port(reading, netdev, &found);
    if (*found.device.text && !device_is_watched(&reading->context->config, found.device.text))
        return false;

    *state = memcpy(mem_alloc(1, sizeof(found)), &found, sizeof(found));
    return true;
}

/* A child made through netlink has no `pkey` file, but its broadcast group is named after it. */
static bool read_pkey(struct sysfs_folder *netdev, uint64_t *pkey)
{
    enum { PKEY_AT = 8 * 3, PKEY_END = 10 * 3 - 1 };

    if (sysfs_number(netdev, "pkey", SYSFS_PLAIN, pkey))
        return true;

    struct sysfs_text broadcast = sysfs_text(netdev, "broadcast", SYSFS_QUIET);
    if (strlen(broadcast.text) < PKEY_END)
        return false;

    const char *at = broadcast.text + PKEY_AT;
    const char digits[] = {'0', 'x', at[0], at[1], at[3], at[4], '\0'};
    return parse_u64(digits, pkey);
}

static void read_configuration(struct sysfs_folder *netdev, struct row row)
{
    struct sysfs_text mode = sysfs_text(netdev, "mode", SYSFS_PLAIN);
    uint64_t mtu = 0;
    uint64_t index;
    uint64_t pkey;

    if (netdev_index(netdev, &index))
        row_set(row, IPOIB_IF_INDEX, index);
    if (sysfs_number(netdev, "mtu", SYSFS_PLAIN, &mtu))
        row_set(row, IPOIB_MTU, mtu);
    if (!*mode.text && mtu > IPOIB_LARGEST_DATAGRAM_MTU)
        COPY_TEXT(mode.text, "connected");
    if (*mode.text)
        row_set(row, IPOIB_CONNECTED_MODE, strcmp(mode.text, "connected") == 0);
    row_set_label(row, IPOIB_LABEL_MODE, mode.text);

    if (read_pkey(netdev, &pkey)) {
        row_set(row, IPOIB_PKEY, pkey);
        row_set_label(row, IPOIB_LABEL_PKEY, text_of_hex(pkey, 4).text);
    }
}

static void set_expectations(const struct collector_config *config, struct row row)
{
    if (config->expected_ipoib_mode != IPOIB_MODE_ANY)
        row_set(row, IPOIB_EXPECTED_CONNECTED_MODE,
                config->expected_ipoib_mode == IPOIB_MODE_CONNECTED);
    if (config->expected_ipoib_mtu)
        row_set(row, IPOIB_EXPECTED_MTU, config->expected_ipoib_mtu);
}

/* Returns whether the interface is set up and has no carrier. */
static bool read_carrier(struct sysfs_folder *netdev, struct row row)
{
    uint64_t flags = IFF_UP;
    uint64_t carrier = 1;
    uint64_t value;

    if (sysfs_number(netdev, "flags", SYSFS_PLAIN, &flags))
        row_set(row, IPOIB_ENABLED, (flags & IFF_UP) != 0);
    /* `carrier` cannot be read while the interface is set down. */
    if (!(flags & IFF_UP))
        row_set(row, IPOIB_CARRIER, 0);
    else if (sysfs_number(netdev, "carrier", SYSFS_QUIET, &carrier))
        row_set(row, IPOIB_CARRIER, carrier);
    if (sysfs_number(netdev, "carrier_changes", SYSFS_PLAIN, &value))
        row_set(row, IPOIB_CARRIER_CHANGES, value);
    return !carrier;
}

/* Each entry of the table is a call into the firmware, so an idle port's table is left alone. */
static bool active_port_lacks(struct sysfs_folder *port, uint64_t pkey)
{
    uint64_t value;

    if (!sysfs_number(port, "state", SYSFS_QUIET, &value) || value != LINK_ACTIVE)
        return false;

    struct sysfs_folder *table = sysfs_child(port, "pkeys");
    const struct names *entries = sysfs_list(table);
    for (size_t i = 0; i < entries->count; i++)
        if (!file_read_number(sysfs_path(table), entries->items[i].text, &value) ||
            pkey_partition(value) == pkey_partition(pkey))
            return false;
    return entries->count > 0;
}

static void explain_lost_carrier(const struct reading *reading, const struct interface *interface,
                                 struct sysfs_folder *netdev, struct row row)
{
    uint64_t pkey;

    if (!*interface->device.text || !read_pkey(netdev, &pkey) ||
        !active_port_lacks(sysfs_folder(reading->sysfs, "class/infiniband/%s/ports/%s",
                                        interface->device.text, interface->port.text),
                           pkey))
        return;
    row_flag(row, IPOIB_PKEY_MISSING, true);
}

static void read_traffic(struct sysfs_folder *netdev, struct row row)
{
    static const struct {
        enum ipoib_column column;
        const char *file;
    } statistics[] = {
        {IPOIB_RECEIVE_BYTES, "rx_bytes"},     {IPOIB_TRANSMIT_BYTES, "tx_bytes"},
        {IPOIB_RECEIVE_PACKETS, "rx_packets"}, {IPOIB_TRANSMIT_PACKETS, "tx_packets"},
        {IPOIB_RECEIVE_ERRORS, "rx_errors"},   {IPOIB_TRANSMIT_ERRORS, "tx_errors"},
        {IPOIB_RECEIVE_DROPS, "rx_dropped"},   {IPOIB_TRANSMIT_DROPS, "tx_dropped"},
    };
    struct sysfs_folder *folder = sysfs_child(netdev, "statistics");
    uint64_t value;

    for (size_t i = 0; i < COUNT_OF(statistics); i++)
        if (sysfs_number(folder, statistics[i].file, SYSFS_PLAIN, &value))
            row_set(row, statistics[i].column, value);
}

static int ipoib_read(const struct reading *reading, void *state)
{
    const struct interface *interface = state;
    struct sysfs_folder *netdev = netdev_folder(reading->sysfs, reading->name);

    if (reading->now_ms >= interface->tied_until_ms)
        return -ESTALE;

    struct row row =
        snapshot_add_row(reading->out, &ipoib_schema,
                         KEY(reading->name, interface->device.text, interface->port.text));
    row_set(row, IPOIB_INFO, 1);
    row_set_label(row, IPOIB_LABEL_PARENT, interface->parent.text);
    read_configuration(netdev, row);
    set_expectations(&reading->context->config, row);
    if (read_carrier(netdev, row))
        explain_lost_carrier(reading, interface, netdev, row);
    read_traffic(netdev, row);
    return 0;
}

static void summarise_tcp(const struct collector_config *config, const struct names *netdevs,
                          struct snapshot *out)
{
    static const char *const files[] = {
        [TCP_RECEIVE_BUFFER_MAX] = "rmem_max", [TCP_TRANSMIT_BUFFER_MAX] = "wmem_max"};

    (void)netdevs;
    for (unsigned column = 0; column < COUNT_OF(files); column++) {
        char *folder = mem_format("%s/sys/net/core", config->procfs);
        uint64_t bytes;

        if (file_read_number(folder, files[column], &bytes))
            row_set(snapshot_add_row(out, &tcp_schema, NULL), column, bytes);
        free(folder);
    }
    if (config->expected_tcp_buffer)
        row_set(snapshot_add_row(out, &tcp_schema, NULL), TCP_EXPECTED_BUFFER_MAX,
                config->expected_tcp_buffer);
}

const struct collector ipoib_collector = {
    .name = "ipoib",
    .unavailable = "no IPoIB interface",
    .list = netdevs_list,
    .summarise = summarise_tcp,
    .open = ipoib_open,
    .close = free,
    .read = ipoib_read,
};
