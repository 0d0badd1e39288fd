/* The kernel's RDMA netlink, as `rdma link` uses it. One question gives what costs the firmware a
 * query for each of four files in sysfs. It needs no privilege. */
#pragma once

#include "collectors/base/macros.h"

#include <linux/netlink.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct port_status {
    uint32_t state;
    uint32_t physical_state;
    uint32_t lid; /* 0 on Ethernet */
    uint32_t sm_lid;
};

struct netlink_reply {
    uint32_t device_index;
    bool has_status;
    struct port_status status;
};

/* Finds the message about the device among those of one datagram. */
MUST_CHECK bool netlink_decode(const struct nlmsghdr *first, size_t length, const char *device,
                               struct netlink_reply *reply);

/* Enters no driver. */
MUST_CHECK bool netlink_find_device(const char *device, uint32_t *index);

/* False too if the index is no longer that device's. May block in the driver. */
MUST_CHECK bool netlink_port_status(const char *device, uint32_t index, uint32_t port,
                                    struct port_status *status);
