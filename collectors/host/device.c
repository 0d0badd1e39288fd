#include "collectors/host/device.h"

#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/targets/target.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <net/if_arp.h>
#include <unistd.h>

static void list_class(const struct collector_config *config, const char *class, struct names *out)
{
    char *path = mem_format("%s/class/%s", config->sysfs, class);

    names_read_folder(out, path);
    free(path);
}

bool device_is_watched(const struct collector_config *config, const char *device)
{
    return (config->include.count == 0 || targets_match(&config->include, device)) &&
           !targets_match(&config->exclude, device);
}

bool device_exists(const struct collector_config *config, const char *device)
{
    char *path = mem_format("%s/class/infiniband/%s", config->sysfs, device);
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

    free(path);
    return fd >= 0 && close(fd) == 0;
}

bool device_exists_in_slot(const struct collector_config *config, const char *pci_address)
{
    struct names devices = {0};
    bool found = false;

    list_class(config, "infiniband", &devices);
    for (size_t i = 0; !found && i < devices.count; i++) {
        char *link =
            mem_format("%s/class/infiniband/%s/device", config->sysfs, devices.items[i].text);
        char *function = realpath(link, NULL);

        found = function && strcmp(basename(function), pci_address) == 0;
        free(function);
        free(link);
    }
    names_fini(&devices);
    return found;
}

void devices_list(const struct collector_config *config, struct names *devices)
{
    size_t kept = 0;

    list_class(config, "infiniband", devices);
    for (size_t i = 0; i < devices->count; i++) {
        const char *device = devices->items[i].text;

        if (device_is_watched(config, device) && device_exists(config, device))
            devices->items[kept++] = devices->items[i];
        else
            free(devices->items[i].text);
    }
    devices->count = kept;
}

void netdevs_list(const struct collector_config *config, struct names *netdevs)
{
    list_class(config, "net", netdevs);
}

struct sysfs_folder *device_folder(struct sysfs *sysfs, const char *device)
{
    return sysfs_folder(sysfs, "class/infiniband/%s", device);
}

struct sysfs_folder *netdev_folder(struct sysfs *sysfs, const char *netdev)
{
    return sysfs_folder(sysfs, "class/net/%s", netdev);
}

bool device_next_port(struct sysfs_folder *device, size_t *cursor, struct device_port *port)
{
    struct sysfs_folder *folder = sysfs_child(device, "ports");
    const struct names *ports = sysfs_list(folder);

    while (*cursor < ports->count) {
        const char *label = ports->items[(*cursor)++].text;
        uint64_t number;

        if (parse_u64(label, &number) && number <= UINT32_MAX &&
            (label[0] != '0' || label[1] == '\0')) {
            *port = (struct device_port){label, (unsigned)number, sysfs_child(folder, label)};
            return true;
        }
    }
    return false;
}

struct sysfs_text port_link_layer(const struct device_port *port)
{
    struct sysfs_text layer = sysfs_text(port->folder, "link_layer", SYSFS_PLAIN);

    if (!*layer.text)
        COPY_TEXT(layer.text, "InfiniBand");
    return layer;
}

bool is_infiniband(const char *link_layer)
{
    return strcmp(link_layer, "InfiniBand") == 0;
}

uint64_t port_guid(const struct device_port *port)
{
    return sysfs_guid(port->folder, "gids/0");
}

bool port_declines_sm(const struct device_port *port)
{
    enum { IS_SM_DISABLED = 0x400 };
    uint64_t capabilities;

    return sysfs_number(port->folder, "cap_mask", SYSFS_QUIET, &capabilities) &&
           (capabilities & IS_SM_DISABLED);
}

static bool declines_sm(struct sysfs_folder *device)
{
    struct device_port port;

    return device_next_port(device, &(size_t){0}, &port) && port_declines_sm(&port);
}

bool device_is_management_half(struct sysfs *sysfs, const char *device)
{
    struct sysfs_folder *own = device_folder(sysfs, device);
    struct sysfs_folder *function = sysfs_child(own, "device/infiniband");
    const struct names *halves = sysfs_list(function);

    if (halves->count < 2 || declines_sm(own))
        return false;
    for (size_t i = 0; i < halves->count; i++)
        if (declines_sm(sysfs_child(function, halves->items[i].text)))
            return true;
    return false;
}

uint64_t netdev_port_guid(struct sysfs_folder *netdev)
{
    return sysfs_guid(netdev, "address");
}

bool netdev_is_ipoib(struct sysfs_folder *netdev)
{
    uint64_t type;

    return sysfs_number(netdev, "type", SYSFS_QUIET | SYSFS_CONSTANT, &type) &&
           type == ARPHRD_INFINIBAND;
}

bool netdev_index(struct sysfs_folder *netdev, uint64_t *index)
{
    return sysfs_number(netdev, "ifindex", SYSFS_QUIET | SYSFS_CONSTANT, index);
}

unsigned netdev_port_number(struct sysfs_folder *netdev)
{
    uint64_t index;

    /* dev_id is the older hint. Reading it where dev_port exists makes the kernel log a notice. */
    if (sysfs_number(netdev, "dev_port", SYSFS_QUIET, &index) ||
        sysfs_number(netdev, "dev_id", SYSFS_QUIET, &index))
        return (unsigned)index + 1;
    return 1;
}

bool netdev_speed(struct sysfs_folder *netdev, uint64_t *speed)
{
    uint64_t mbps;

    /* Unknown is -1, which old kernels print unsigned. */
    if (!sysfs_number(netdev, "speed", SYSFS_QUIET, &mbps) || mbps == 0 || mbps == UINT16_MAX ||
        mbps >= UINT32_MAX)
        return false;
    *speed = bytes_per_second_of_mbps(mbps);
    return true;
}

/* An uplink is called p0; a representor pf0vf1, pf0sf2, pf0hpf or c1pf0. */
bool netdev_is_representor(struct sysfs_folder *netdev)
{
    struct sysfs_text name = sysfs_text(netdev, "phys_port_name", SYSFS_QUIET | SYSFS_CONSTANT);

    return fnmatch("*pf[0-9]*", name.text, 0) == 0;
}

static bool is_child_netdev(struct sysfs_folder *netdev)
{
    uint64_t own;
    uint64_t link;

    return netdev_index(netdev, &own) && sysfs_number(netdev, "iflink", SYSFS_QUIET, &link) &&
           own != link;
}

void netdev_list_links(struct sysfs *sysfs, const char *netdev, struct names *links)
{
    struct sysfs_folder *bonding = sysfs_child(netdev_folder(sysfs, netdev), "bonding");

    if (sysfs_exists(bonding))
        names_split(links, sysfs_text(bonding, "slaves", SYSFS_QUIET).text, " ");
    else if (*netdev)
        names_add(links, netdev, 0);
}

static bool netdev_serves_port(struct sysfs_folder *netdev, const struct device_port *port)
{
    uint64_t guid = netdev_is_ipoib(netdev) ? port_guid(port) : 0;

    return guid ? netdev_port_guid(netdev) == guid : netdev_port_number(netdev) == port->number;
}

struct sysfs_text port_netdev(struct sysfs_folder *device, const struct device_port *port,
                              bool infiniband)
{
    /* RoCE names its interface, and so do software devices; for the rest, ask the adapter's. */
    struct sysfs_text name = sysfs_text(device, "parent", SYSFS_QUIET);

    if (!*name.text && !infiniband)
        name = sysfs_text(port->folder, "gid_attrs/ndevs/0", SYSFS_QUIET);
    if (*name.text)
        return name;

    struct sysfs_folder *folder = sysfs_child(device, "device/net");
    const struct names *netdevs = sysfs_list(folder);
    for (size_t i = 0; i < netdevs->count && !*name.text; i++) {
        struct sysfs_folder *netdev = sysfs_child(folder, netdevs->items[i].text);

        if (netdev_serves_port(netdev, port) &&
            (netdevs->count == 1 ||
             !(is_child_netdev(netdev) ||
               (!infiniband && port->number == 1 && netdev_is_representor(netdev)))))
            COPY_TEXT(name.text, netdevs->items[i].text);
    }
    return name;
}

struct sysfs_folder *device_hardware_folder(struct sysfs *sysfs, const char *device)
{
    struct sysfs_folder *own = sysfs_folder(sysfs, "class/infiniband/%s/device", device);

    if (sysfs_exists(own))
        return own;

    /* Soft-RoCE has no hardware but that of its interface. */
    struct sysfs_text parent = sysfs_text(device_folder(sysfs, device), "parent", SYSFS_QUIET);
    return *parent.text ? sysfs_folder(sysfs, "class/net/%s/device", parent.text) : own;
}

/* A sub-function is as virtual as an SR-IOV one, but is known by its number. */
bool hardware_is_virtual_function(struct sysfs_folder *hardware)
{
    return sysfs_exists(sysfs_child(hardware, "physfn")) ||
           *sysfs_text(hardware, "sfnum", SYSFS_QUIET).text;
}

bool device_is_guest_function(struct sysfs_folder *device)
{
    struct sysfs_text model = sysfs_text(device, "hca_type", SYSFS_QUIET);
    const char *digits = text_after(model.text, "MT");
    uint64_t device_id;

    return digits && parse_u64(digits, &device_id) && pci_is_virtual_model(device_id);
}

void device_hardware_init(struct device_hardware *hardware, struct sysfs_folder *folder)
{
    *hardware = (struct device_hardware){.path = realpath(sysfs_path(folder), NULL)};
    if (!hardware->path)
        return;

    const char *name = basename(hardware->path);
    if (is_pci_address(name))
        COPY_TEXT(hardware->pci_address, name);
    read_driver_name(hardware->path, hardware->driver, sizeof(hardware->driver));
    hardware->is_virtual_function = hardware_is_virtual_function(folder);
}

void device_hardware_fini(struct device_hardware *hardware)
{
    free(hardware->path);
}
