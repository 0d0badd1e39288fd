/* The other devices on a device's card. A card has a PCI function for each port, and a Socket
 * Direct card shows each port once more through a second PCIe link. */
#pragma once

#include "collectors/host/device.h"

/* Each is empty if there is none among the watched devices. */
struct card {
    struct sysfs_text first_device; /* the one with the lowest PCI address, unless it is this one */
    struct sysfs_text twin;         /* the same port through the other link */
    bool twin_is_first;
};

struct card card_of(const struct collector_config *config, const char *device);
