/* What a port is for. Only a cable is something that a person can reseat. */
#pragma once

#include "collectors/base/backoff.h"
#include "collectors/host/card.h"
#include "collectors/schema/port.h"

/* What sysfs says of a whole device. Zeroed is ready for the first update. */
struct device_traits {
    struct slow_look look;
    struct card card;
    struct sysfs_text parent; /* the device whose cable carries this device's traffic */
    bool is_virtual_function; /* of a physical function on this machine */
    bool is_guest_function;   /* of a physical function that only the hypervisor sees */
    bool is_management_half;
    bool is_nvswitch_bridge;
    bool has_representors;
    bool serves_cloud_interface;
};

/* Looks again if that is due. */
void device_traits_update(struct device_traits *traits, const struct collector_config *config,
                          const char *device, uint64_t now_ms);

struct port_evidence {
    const struct device_traits *traits;
    const struct device_port *port;
    bool is_infiniband;
    struct sysfs_folder *netdev; /* NULL if the port has no interface */
};

/* The role that host.roles gives the port, or else the one that the evidence does. */
enum port_role port_role_find(const struct collector_config *config, const char *device,
                              const struct port_evidence *evidence);
