/* The `ports` collector: every RDMA device and port, as sysfs shows it. */
#include "collectors/base/link.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/host/counters.h"
#include "collectors/host/rate.h"
#include "collectors/host/role.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"

#include <errno.h>

struct port_history {
    unsigned number;
    struct counter_history counters;
};

struct device_state {
    struct device_hardware hardware;
    struct device_traits traits;
    bool has_mute_port; /* in this pass: one that tells neither of its states */
    bool muteness_logged;
    struct port_history *histories;
    size_t history_count;
};

static bool ports_open(const struct reading *reading, void **state)
{
    struct device_state *device = mem_alloc(1, sizeof(*device));

    device_hardware_init(&device->hardware, device_hardware_folder(reading->sysfs, reading->name));
    *state = device;
    return true;
}

static void ports_close(void *state)
{
    struct device_state *device = state;

    device_hardware_fini(&device->hardware);
    free(device->histories);
    free(device);
}

static void set_guid_label(struct row row, unsigned label, uint64_t guid)
{
    if (guid)
        row_set_label(row, label, text_of_guid(guid).text);
}

static const char *function_of(const struct device_state *device)
{
    if (device->traits.is_virtual_function || device->traits.is_guest_function)
        return FUNCTION_VIRTUAL;
    if (device->traits.is_management_half)
        return FUNCTION_MANAGEMENT;
    return device->hardware.path ? FUNCTION_PHYSICAL : "";
}

static void read_identity(const struct reading *reading, struct sysfs_folder *folder,
                          const struct device_state *device)
{
    static const struct {
        const char *file;
        enum device_label label;
        enum sysfs_flags flags;
        bool is_guid;
    } files[] = {
        {"fw_ver", DEVICE_LABEL_FIRMWARE, SYSFS_PLAIN, false},
        {"board_id", DEVICE_LABEL_BOARD, SYSFS_CONSTANT, false},
        {"hca_type", DEVICE_LABEL_MODEL, SYSFS_CONSTANT, false},
        {"node_desc", DEVICE_LABEL_DESCRIPTION, SYSFS_PLAIN, false},
        {"node_guid", DEVICE_LABEL_GUID, SYSFS_PLAIN, true},
        {"sys_image_guid", DEVICE_LABEL_SYSTEM_GUID, SYSFS_CONSTANT, true},
    };
    struct row row = snapshot_add_row(reading->out, &device_schema, KEY(reading->name));

    row_set(row, DEVICE_INFO, 1);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct sysfs_text value = sysfs_text(folder, files[i].file, files[i].flags);
        uint64_t guid;

        if (!files[i].is_guid)
            row_set_label(row, files[i].label, value.text);
        else if (parse_guid(value.text, &guid))
            set_guid_label(row, files[i].label, guid);
    }

    struct sysfs_text type = sysfs_text(folder, "node_type", SYSFS_CONSTANT);
    const char *type_name = strstr(type.text, ": ");
    row_set_label(row, DEVICE_LABEL_NODE_TYPE, type_name ? type_name + 2 : type.text);
    row_set_label(row, DEVICE_LABEL_DRIVER, device->hardware.driver);
    row_set_label(row, DEVICE_LABEL_PCI_ADDRESS, device->hardware.pci_address);
    row_set_label(row, DEVICE_LABEL_FUNCTION, function_of(device));
    row_set_label(row, DEVICE_LABEL_FIRST_DEVICE, device->traits.card.first_device.text);
}

/* From the port's status if it has one, and otherwise from the file. */
static bool read_status(const struct device_port *port, const char *file, const uint32_t *known,
                        uint64_t *value)
{
    if (known)
        *value = *known;
    return known || sysfs_number(port->folder, file, SYSFS_PLAIN, value);
}

/* Returns false if the link is known to be down. */
static bool read_states(const struct device_port *port, const struct port_status *status,
                        struct row row, struct device_state *device)
{
    uint64_t state;
    uint64_t physical;
    bool has_state = read_status(port, "state", status ? &status->state : NULL, &state);
    bool has_physical =
        read_status(port, "phys_state", status ? &status->physical_state : NULL, &physical);

    device->has_mute_port |= !has_state && !has_physical;
    if (has_state)
        row_set(row, PORT_STATE, state);
    if (has_physical)
        row_set(row, PORT_PHYSICAL_STATE, physical);
    return has_state ? state > LINK_DOWN : !has_physical || physical == PHYSICAL_LINK_UP;
}

static struct port_rate read_rate(const struct device_port *port, bool infiniband)
{
    return rate_parse(sysfs_text(port->folder, "rate", SYSFS_PLAIN).text, infiniband);
}

/* Of a bond's fastest member, as a slow or dead member is the bond's fault. The speed is 0 if the
 * driver does not know it, and the result false if there is no interface to ask. */
static bool read_link_speed(struct sysfs *sysfs, const char *netdev, uint64_t *fastest)
{
    struct names links = {0};
    bool can_tell = false;
    uint64_t speed;

    *fastest = 0;
    netdev_list_links(sysfs, netdev, &links);
    for (size_t i = 0; i < links.count; i++) {
        struct sysfs_folder *link = netdev_folder(sysfs, links.items[i].text);

        can_tell |= names_contain(sysfs_list(link), "speed");
        if (netdev_speed(link, &speed))
            *fastest = MAX(*fastest, speed);
    }
    names_fini(&links);
    return can_tell;
}

/* The kernel rounds an Ethernet port's rate to one of InfiniBand's: 50GbE can read "4X EDR". */
static struct port_rate read_ethernet_rate(const struct reading *reading,
                                           const struct device_port *port, const char *netdev,
                                           const struct device_state *device)
{
    bool may_ask = !device->traits.is_virtual_function ||
                   reading->context->config.ethtool_on_virtual_functions;
    struct port_rate rounded = read_rate(port, false);
    uint64_t speed;

    return may_ask && read_link_speed(reading->sysfs, netdev, &speed) &&
                   speed != rounded.bytes_per_second
               ? rate_of_ethernet(speed)
               : rounded;
}

static void set_rate(struct port_rate rate, struct row row)
{
    if (rate.lanes)
        row_set(row, PORT_LANES, rate.lanes);
    if (rate.bytes_per_second)
        row_set(row, PORT_RATE, rate.bytes_per_second);
    row_set_label(row, PORT_LABEL_SPEED, rate.speed);
}

static void read_lids(const struct device_port *port, const struct port_status *status,
                      struct row row)
{
    uint64_t lid;

    if (read_status(port, "lid", status ? &status->lid : NULL, &lid) && lid_is_unicast(lid))
        row_set_label(row, PORT_LABEL_LID, text_of_number(lid).text);
    if (read_status(port, "sm_lid", status ? &status->sm_lid : NULL, &lid) && lid_is_unicast(lid))
        row_set(row, PORT_SM_LID, lid);
}

static void set_interface(const struct reading *reading, const char *netdev, struct row row)
{
    uint64_t index;

    row_set_label(row, PORT_LABEL_NETDEV, netdev);
    if (*netdev && netdev_index(netdev_folder(reading->sysfs, netdev), &index))
        row_set(row, PORT_IF_INDEX, index);
}

static struct counter_history *history_of(struct device_state *device, unsigned number)
{
    size_t at = 0;

    while (at < device->history_count && device->histories[at].number != number)
        at++;
    if (at == device->history_count) {
        device->histories =
            mem_resize(device->histories, ++device->history_count, sizeof(struct port_history));
        device->histories[at] = (struct port_history){.number = number};
    }
    return &device->histories[at].counters;
}

/* Returns whether the port has counters of any kind. */
static bool read_port(const struct reading *reading, struct sysfs_folder *folder,
                      const struct device_port *port, struct device_state *device)
{
    struct row row = snapshot_add_row(reading->out, &port_schema, KEY(reading->name, port->label));
    struct sysfs_text link_layer = port_link_layer(port);
    bool infiniband = is_infiniband(link_layer.text);
    struct sysfs_text netdev = port_netdev(folder, port, infiniband);
    enum port_role role = port_role_find(
        &reading->context->config, reading->name,
        &(struct port_evidence){&device->traits, port, infiniband,
                                *netdev.text ? netdev_folder(reading->sysfs, netdev.text) : NULL});

    row_set(row, PORT_INFO, 1);
    row_set_label(row, PORT_LABEL_LINK_LAYER, link_layer.text);
    row_set_label(row, PORT_LABEL_ROLE, port_role_names[role]);
    if (role != ROLE_CABLE)
        row_set_label(row, PORT_LABEL_PARENT, device->traits.parent.text);
    set_interface(reading, netdev.text, row);
    if (infiniband)
        set_guid_label(row, PORT_LABEL_GUID, port_guid(port));

    struct port_status shared;
    const struct port_status *status =
        shared_port_status(reading, port->number, &shared) ? &shared : NULL;

    /* A port that is down goes on showing its last rate and LID, or made-up ones. */
    if (read_states(port, status, row, device)) {
        set_rate(infiniband ? read_rate(port, true)
                            : read_ethernet_rate(reading, port, netdev.text, device),
                 row);
        if (infiniband)
            read_lids(port, status, row);
    }

    struct pma_counters pma = shared_port_counters(reading, port->number);
    bool has_counters =
        counters_read(port, &pma, history_of(device, port->number), reading->now_ms, row);
    return hw_counters_read(reading, port) || has_counters;
}

static void explain_missing_counters(const struct reading *reading)
{
    if (atomic_exchange(&reading->context->explained_missing_counters, true))
        return;
    log_warning("%s shows no counters in %s. In a container, that is a sysfs of another network "
                "namespace, which hides counters and bonds: use the host's network, or mount the "
                "host's /sys and name it in path.sysfs",
                reading->name, reading->context->config.sysfs);
}

static int ports_read(const struct reading *reading, void *state)
{
    struct device_state *device = state;
    struct sysfs_folder *folder = device_folder(reading->sysfs, reading->name);
    struct device_port port;
    bool has_ports = false;

    if (!sysfs_exists(folder))
        return 0;
    device_traits_update(&device->traits, &reading->context->config, reading->name,
                         reading->now_ms);
    read_identity(reading, folder, device);

    bool has_counters = hw_counters_read(reading, NULL);
    device->has_mute_port = false;
    for (size_t cursor = 0; device_next_port(folder, &cursor, &port); has_ports = true)
        has_counters |= read_port(reading, folder, &port, device);
    /* A device that rests on neither hardware nor an interface has nothing to count. */
    if (has_ports && !has_counters &&
        (device->hardware.path || *sysfs_text(folder, "parent", SYSFS_QUIET).text))
        explain_missing_counters(reading);

    /* Each state is a command to the firmware, so this is how a dead card looks. */
    if (device->has_mute_port && !device->muteness_logged)
        log_warning("collector ports: %s does not tell the state of a port", reading->name);
    device->muteness_logged = device->has_mute_port;
    return device->has_mute_port ? -EIO : 0;
}

static void count_devices(const struct collector_config *config, const struct names *devices,
                          struct snapshot *out)
{
    (void)config;
    row_set(snapshot_add_row(out, &host_schema, NULL), HOST_DEVICES, devices->count);
}

const struct collector ports_collector = {
    .name = "ports",
    .unavailable = "no RDMA device",
    .list = devices_list,
    .summarise = count_devices,
    .open = ports_open,
    .close = ports_close,
    .read = ports_read,
};
