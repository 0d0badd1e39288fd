/* Finding one's way around /sys/class/infiniband and /sys/class/net. */
#pragma once

#include "collectors/host/pci.h"
#include "collectors/runner/collector.h"

/* Lists the RDMA devices that the settings let in. The others are never opened. */
void devices_list(const struct collector_config *config, struct names *devices);
bool device_is_watched(const struct collector_config *config, const char *device);

/* A copied tree can hold a link to nothing. Looking at a folder enters no driver. */
bool device_exists(const struct collector_config *config, const char *device);
bool device_exists_in_slot(const struct collector_config *config, const char *pci_address);

/* Lists the network interfaces. */
void netdevs_list(const struct collector_config *config, struct names *netdevs);

struct sysfs_folder *device_folder(struct sysfs *sysfs, const char *device);
struct sysfs_folder *netdev_folder(struct sysfs *sysfs, const char *netdev);

struct device_port {
    const char *label; /* the number as text */
    unsigned number;
    struct sysfs_folder *folder;
};

/* Steps through a device's ports; `*cursor` starts at 0. */
bool device_next_port(struct sysfs_folder *device, size_t *cursor, struct device_port *port);

/* A port that does not say, as under ibsim and old kernels, is InfiniBand. */
struct sysfs_text port_link_layer(const struct device_port *port);
bool is_infiniband(const char *link_layer);

/* Of an InfiniBand port; 0 if unknown. */
uint64_t port_guid(const struct device_port *port);

/* ConnectX-8 has a second device for subnet management, with a port for each plane. The one that
 * carries the data says so by declining to be a subnet manager. */
bool port_declines_sm(const struct device_port *port);
bool device_is_management_half(struct sysfs *sysfs, const char *device);

/* The interface of a port; empty if it has none. */
struct sysfs_text port_netdev(struct sysfs_folder *device, const struct device_port *port,
                              bool infiniband);

bool netdev_is_ipoib(struct sysfs_folder *netdev);
MUST_CHECK bool netdev_index(struct sysfs_folder *netdev, uint64_t *index);

/* The port GUID within an IPoIB interface's address; 0 if unknown. */
uint64_t netdev_port_guid(struct sysfs_folder *netdev);

/* The port of its adapter that an interface says it belongs to. */
unsigned netdev_port_number(struct sysfs_folder *netdev);

/* In bytes a second. False without carrier. */
MUST_CHECK bool netdev_speed(struct sysfs_folder *netdev, uint64_t *speed);

/* Whether the interface stands for another function, in switchdev mode. */
bool netdev_is_representor(struct sysfs_folder *netdev);

/* Adds the interfaces that have the cables: a bond's members, as in a RoCE LAG, or else itself. */
void netdev_list_links(struct sysfs *sysfs, const char *netdev, struct names *links);

/* The hardware that a device sits on. */
struct sysfs_folder *device_hardware_folder(struct sysfs *sysfs, const char *device);
bool hardware_is_virtual_function(struct sysfs_folder *hardware);

/* A virtual machine has no link to the physical function, and can tell only by the model. */
bool device_is_guest_function(struct sysfs_folder *device);

struct device_hardware {
    char *path; /* without links; NULL for a device with none, such as Soft-RoCE on a bond */
    char pci_address[PCI_ADDRESS_SIZE];
    char driver[64];
    bool is_virtual_function;
};

void device_hardware_init(struct device_hardware *hardware, struct sysfs_folder *folder);
void device_hardware_fini(struct device_hardware *hardware);
