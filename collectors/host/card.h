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

/* A card's devices appear one by one, so it is looked at often at first, and then each minute.
 * Zeroed is due. */
struct card_schedule {
    uint64_t first_ms;
    uint64_t next_ms;
};

/* Returns whether it is time to look, and then sets the next time. */
bool card_schedule_take(struct card_schedule *schedule, uint64_t now_ms);
