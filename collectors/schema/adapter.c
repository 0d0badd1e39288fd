#include "collectors/schema/adapter.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column host_columns[] = {
    [HOST_DEVICES] = {GAUGE("devices", "RDMA devices on this host, less the excluded ones.")},
    [HOST_EXPECTED_PORTS] = {GAUGE("expected_ports", "The number of ports in expect.ports.")},
    [HOST_EXPECTED_PORTS_DOWN] = {
        GAUGE("expected_ports_down", "Of these, how many are down, if it cannot be told which.")},
    [HOST_EXPECTED_PORTS_MISSING] = {
        GAUGE("expected_ports_missing", "Of these, how many are on devices that were never seen.")},
};

static const struct column device_columns[] = {
    [DEVICE_INFO] = {INFO("Identity, firmware and driver of the device.")},
};

static const struct column pcie_columns[] = {
    [PCIE_LANES] = {GAUGE("lanes", "Lanes that the link has trained to.")},
    [PCIE_EXPECTED_LANES] = {GAUGE("expected_lanes", "Lanes that both ends support.")},
    [PCIE_MAX_LANES] = {GAUGE("max_lanes", "Lanes that the end nearer the card supports.")},
    [PCIE_SPEED] = {
        GAUGE("speed_transfers_per_second", "Lane speed that the link has trained to.")},
    [PCIE_EXPECTED_SPEED] = {
        GAUGE("expected_speed_transfers_per_second", "Lane speed that both ends support.")},
    [PCIE_MAX_SPEED] = {
        GAUGE("max_speed_transfers_per_second", "Lane speed that the end nearer the card supports.")},
    [PCIE_CORRECTABLE_ERRORS] = {COUNTER("correctable_errors", "Correctable AER errors.")},
    [PCIE_NONFATAL_ERRORS] = {COUNTER("nonfatal_errors", "Uncorrectable, non-fatal AER errors.")},
    [PCIE_FATAL_ERRORS] = {COUNTER("fatal_errors", "Fatal AER errors.")},
    [PCIE_BANDWIDTH] = {
        GAUGE("bandwidth_bytes_per_second", "What the slowest hop carries each way after line coding.")},
};

static const struct column temperature_columns[] = {
    [TEMPERATURE_NOW] = {GAUGE("celsius", "Temperature."), .decimals = 3},
    [TEMPERATURE_HIGHEST] = {GAUGE("highest_celsius", "Highest temperature so far."), .decimals = 3},
    [TEMPERATURE_MAX] = {GAUGE("max_celsius", "The sensor's warning limit."), .decimals = 3},
    [TEMPERATURE_CRITICAL] = {GAUGE("critical_celsius", "The sensor's critical limit."), .decimals = 3},
};
/* clang-format on */

const struct table_schema host_schema = {
    .prefix = "infiniband_",
    .title = "The host",
    COLUMNS(host_columns),
};

static const struct label device_labels[] = {
    [DEVICE_LABEL_DEVICE] = {.name = "device"},
    [DEVICE_LABEL_FIRMWARE] = {.name = "firmware_version"},
    [DEVICE_LABEL_BOARD] = {.name = "board_id"},
    [DEVICE_LABEL_MODEL] = {.name = "hca_type"},
    [DEVICE_LABEL_GUID] = {.name = "guid"},
    [DEVICE_LABEL_SYSTEM_GUID] = {.name = "system_guid"},
    [DEVICE_LABEL_DESCRIPTION] = {.name = "description"},
    [DEVICE_LABEL_NODE_TYPE] = {.name = "node_type"},
    [DEVICE_LABEL_DRIVER] = {.name = "driver"},
    [DEVICE_LABEL_PCI_ADDRESS] = {.name = "pci_address"},
    [DEVICE_LABEL_FUNCTION] = {.name = "function"},
};

const struct table_schema device_schema = {
    .prefix = "infiniband_device_",
    .title = "Devices",
    LABELS(device_labels, 1),
    COLUMNS(device_columns),
};

static const struct label missing_labels[] = {
    {.name = "device"}, {.name = "guid"}, {.name = "pci_address"}};
static const struct column missing_columns[] = {
    {GAUGE("missing", "1 while a device that had a port up, or is expected, is gone.")}};

const struct table_schema missing_device_schema = {
    .prefix = "infiniband_device_",
    .title = "Devices that have gone",
    LABELS(missing_labels, 3),
    COLUMNS(missing_columns),
};

static const struct label hw_labels[] = {{.name = "NAME"}, {.name = "device"}};
static const struct column hw_columns[] = {{COUNTER("", "From the driver's hw_counters.")}};

const struct table_schema device_hw_schema = {
    .prefix = "infiniband_device_hw_",
    .title = "The driver's counters for a whole device",
    LABELS(hw_labels, 2),
    .named_by_first_label = true,
    COLUMNS(hw_columns),
};

static const struct label pcie_labels[] = {{.name = "device"}};

const struct table_schema pcie_schema = {
    .prefix = "infiniband_pcie_",
    .title = "The card's PCIe link",
    LABELS(pcie_labels, 1),
    COLUMNS(pcie_columns),
};

static const struct label hop_labels[] = {
    {.name = "device"},
    {.name = "hop", .numeric = true},
    {.name = "pci_address"},
};

const struct table_schema pcie_hop_schema = {
    .prefix = "infiniband_pcie_hop_",
    .title = "Each PCIe link from the card (hop 0) up to the root",
    LABELS(hop_labels, 3),
    .columns = pcie_columns,
    .column_count = PCIE_HOP_COLUMNS,
};

static const struct label temperature_labels[] = {{.name = "device"}, {.name = "sensor"}};

const struct table_schema temperature_schema = {
    .prefix = "infiniband_temperature_",
    .title = "Temperatures",
    LABELS(temperature_labels, 2),
    COLUMNS(temperature_columns),
};
