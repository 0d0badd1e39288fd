/* Device names follow the order of probing: udev may change one, and a card that fails at boot
 * shifts all later ones. So a record stays with its card, not with its name. */
#pragma once

#include "collectors/baseline/host_records.h"
#include "collectors/runner/collector.h"

/* Gives each record its card's present name. One whose name another card has taken becomes
 * "mlx5_0@0000:3b:00.0", which no device is called, and so is missing. */
void renames_follow(struct port_records *records, const struct table *ports,
                    const struct table *devices, const struct collector_config *host);

/* The name that the record's device last had. */
struct device_name {
    char text[sizeof(((struct port_record *)NULL)->device)];
};
struct device_name record_last_name(const struct port_record *record);

/* A card that is merely slow to answer has no row in `devices`, but is still in sysfs. */
bool record_is_missing(const struct port_record *record, const struct table *devices,
                       const struct collector_config *host);
