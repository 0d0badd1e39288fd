#include "collectors/schema/operations.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column silence_columns[] = {
    {GAUGE("silenced", "1 while a silence covers this; otherwise absent. The label alert is absent unless "
                       "only that alert is silenced.")},
};

static const struct column repair_columns[] = {
    {GAUGE("repaired_timestamp_seconds",
           "When the cable was repaired or replaced; absent once the longest error window has passed."),
     .decimals = 3},
};

static const struct label host_labels[] = {{.name = "alert"}};
static const struct label device_labels[] = {{.name = "device"}, {.name = "alert"}};
static const struct label port_labels[] = {{.name = "device"}, {.name = "port"}, {.name = "alert"}};
static const struct label node_labels[] = {{.name = "guid"}, {.name = "node"}, {.name = "alert"}};
static const struct label end_labels[] = {{.name = "guid"}, {.name = "node"}, {.name = "port"}, {.name = "alert"}};
static const struct label subnet_labels[] = {{.name = "subnet"}, {.name = "alert"}};

const struct table_schema
    host_silence_schema = {"infiniband_", "Silences of this host", LABELS(host_labels, 1), COLUMNS(silence_columns)},
    device_silence_schema = {"infiniband_device_", "Silences of adapters", LABELS(device_labels, 2), COLUMNS(silence_columns)},
    port_silence_schema = {"infiniband_port_", "Silences of ports", LABELS(port_labels, 3), COLUMNS(silence_columns)},
    node_silence_schema = {"infiniband_fabric_node_", "Silences of nodes", LABELS(node_labels, 3), COLUMNS(silence_columns)},
    end_silence_schema = {"infiniband_fabric_port_", "Silences of link ends", LABELS(end_labels, 4), COLUMNS(silence_columns)},
    subnet_silence_schema = {"infiniband_fabric_", "Silences of subnets", LABELS(subnet_labels, 2), COLUMNS(silence_columns)},
    port_repair_schema = {"infiniband_port_", "Repairs of ports", port_labels, 2, 2, COLUMNS(repair_columns)},
    end_repair_schema = {"infiniband_fabric_port_", "Repairs of link ends", end_labels, 3, 3, COLUMNS(repair_columns)};
/* clang-format on */
