/* The `ethtool` collector: what only the Ethernet driver knows about a RoCE or iWARP port. */
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/host/device.h"
#include "collectors/host/ethtool_ioctl.h"
#include "collectors/host/ethtool_names.h"
#include "collectors/schema/network.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct ethtool_state {
    int fd;
    bool failure_logged;
};

static bool has_ethernet_port(struct sysfs_folder *device)
{
    struct device_port port;

    for (size_t cursor = 0; device_next_port(device, &cursor, &port);)
        if (!is_infiniband(port_link_layer(&port).text))
            return true;
    return false;
}

static bool ethtool_open(const struct reading *reading, void **state)
{
    struct device_hardware hardware;

    device_hardware_init(&hardware, device_hardware_folder(reading->sysfs, reading->name));
    device_hardware_fini(&hardware);
    /* A virtual function's requests go through its host's driver, and can hang there. */
    if (hardware.is_virtual_function && !reading->context->config.ethtool_on_virtual_functions)
        return false;
    if (!has_ethernet_port(device_folder(reading->sysfs, reading->name)))
        return false;

    struct ethtool_state *ethtool = mem_alloc(1, sizeof(*ethtool));
    ethtool->fd = ethtool_socket();
    *state = ethtool;
    return true;
}

static void ethtool_close(void *state)
{
    struct ethtool_state *ethtool = state;

    if (ethtool->fd >= 0)
        close(ethtool->fd);
    free(ethtool);
}

static int ask_driver(int fd, const char *const *key, struct row row, struct snapshot *out)
{
    struct ethtool_counters counters = {0};
    bool receive;
    bool transmit;

    if (ethtool_get_pause(fd, key[2], &receive, &transmit) == 0) {
        row_set(row, ETHERNET_RECEIVE_PAUSE_ENABLED, receive);
        row_set(row, ETHERNET_TRANSMIT_PAUSE_ENABLED, transmit);
    }

    int err = ethtool_get_statistics(fd, key[2], ethtool_counters_add, &counters);
    if (!err)
        ethtool_counters_publish(&counters, row, key, out);
    /* A driver without statistics is no failure, nor is one that is changing them just now. */
    return err == -EOPNOTSUPP || err == -EAGAIN ? 0 : err;
}

static int read_interface(const struct reading *reading, struct ethtool_state *ethtool,
                          const char *port, const char *name)
{
    const char *const key[] = {reading->name, port, name};
    struct sysfs_folder *netdev = netdev_folder(reading->sysfs, name);
    uint64_t value;

    if (!sysfs_exists(netdev))
        return 0;

    struct row row = snapshot_add_row(reading->out, &ethernet_schema, key);
    if (netdev_speed(netdev, &value))
        row_set(row, ETHERNET_SPEED, value);
    if (!netdev_index(netdev, &value))
        return 0;

    struct sysfs_text address = sysfs_text(netdev, "address", SYSFS_QUIET);
    int err = ethtool->fd < 0 ? ethtool->fd
                              : ethtool_check_identity(ethtool->fd, name, value, address.text);
    if (!err)
        err = ask_driver(ethtool->fd, key, row, reading->out);

    if (err == -ENODEV && !ethtool->failure_logged)
        log_info("collector ethtool: %s is not in this network namespace, so only its speed is "
                 "known; the rest needs the host's network",
                 name);
    else if (err && !ethtool->failure_logged)
        log_warning("collector ethtool: cannot ask %s: %s", name, strerror(-err));
    ethtool->failure_logged |= err != 0;
    return err == -ENODEV ? 0 : err;
}

static int ethtool_read(const struct reading *reading, void *state)
{
    struct sysfs_folder *device = device_folder(reading->sysfs, reading->name);
    struct device_port port;
    int result = 0;

    for (size_t cursor = 0; device_next_port(device, &cursor, &port);) {
        if (is_infiniband(port_link_layer(&port).text))
            continue;

        struct names interfaces = {0};
        netdev_list_links(reading->sysfs, port_netdev(device, &port, false).text, &interfaces);
        for (size_t i = 0; i < interfaces.count; i++) {
            int err = read_interface(reading, state, port.label, interfaces.items[i].text);

            result = err ? err : result;
        }
        names_fini(&interfaces);
    }
    return result;
}

const struct collector ethtool_collector = {
    .name = "ethtool",
    .unavailable = "no port in Ethernet mode has an interface to ask",
    .list = devices_list,
    .open = ethtool_open,
    .close = ethtool_close,
    .read = ethtool_read,
};
