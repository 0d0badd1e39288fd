#include "collectors/schema/adapter.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column host_columns[] = {
    [HOST_DEVICES] = {
        GAUGE("devices", "RDMA devices on this host, not counting excluded devices."), .snmp_column = 1},
    [HOST_EXPECTED_PORTS] = {
        GAUGE("expected_ports", "The number of ports in expect.ports."), .snmp_column = 2},
    [HOST_EXPECTED_PORTS_DOWN] = {
        GAUGE("expected_ports_down",
              "Expected ports that are down, when ibwatch cannot tell which ports they are.")},
    [HOST_EXPECTED_PORTS_MISSING] = {
        GAUGE("expected_ports_missing", "Expected ports on devices that have never been seen.")},
    [HOST_PORTS_WITHOUT_LINK] = {
        GAUGE("ports_without_link",
              "The number of ports, while no port has a link and no port is expected to have a link.")},
    [HOST_NVSWITCH_PORTS_INACTIVE] = {
        GAUGE("nvswitch_ports_inactive",
              "The number of the NVSwitch bridge's ports, while none of them is Active.")},
};

static const struct column device_columns[] = {
    [DEVICE_INFO] = {INFO("Identity, firmware and driver of the device.")},
};

static const struct column pcie_columns[] = {
    [PCIE_LANES] = {GAUGE("lanes", "Lanes that the link has trained to."), .snmp_column = 4},
    [PCIE_EXPECTED_LANES] = {
        GAUGE("expected_lanes", "Lanes that both ends support."), .snmp_column = 5},
    [PCIE_MAX_LANES] = {
        GAUGE("max_lanes", "Lanes that the end nearer the card supports."), .snmp_column = 6},
    [PCIE_SPEED] = {
        GAUGE("speed_transfers_per_second", "Lane speed that the link has trained to."),
        SNMP(7, MTPS)},
    [PCIE_EXPECTED_SPEED] = {
        GAUGE("expected_speed_transfers_per_second", "Lane speed that both ends support."),
        SNMP(8, MTPS)},
    [PCIE_MAX_SPEED] = {
        GAUGE("max_speed_transfers_per_second", "Lane speed that the end nearer the card supports."),
        SNMP(9, MTPS)},
    [PCIE_CORRECTABLE_ERRORS] = {
        COUNTER("correctable_errors", "Correctable AER errors."), .snmp_column = 10},
    [PCIE_NONFATAL_ERRORS] = {
        COUNTER("nonfatal_errors", "Uncorrectable, non-fatal AER errors."), .snmp_column = 11},
    [PCIE_FATAL_ERRORS] = {COUNTER("fatal_errors", "Fatal AER errors."), .snmp_column = 12},
    [PCIE_BANDWIDTH] = {
        GAUGE("bandwidth_bytes_per_second",
              "Bandwidth of the slowest PCIe hop in each direction, after line coding."),
        SNMP(13, MBPS)},
    [PCIE_SLOT_BANDWIDTH] = {
        GAUGE("slot_bandwidth_bytes_per_second",
              "Total bandwidth that the card's PCIe links can reach in this slot, up to the nearest GPU or "
              "the root."),
        SNMP(14, MBPS)},
    [PCIE_MAX_BANDWIDTH] = {
        GAUGE("max_bandwidth_bytes_per_second",
              "Total bandwidth that the card's PCIe links could reach in the best possible slot."),
        SNMP(15, MBPS)},
};

static const struct column temperature_columns[] = {
    [TEMPERATURE_NOW] = {GAUGE("celsius", "Temperature."), .decimals = 3, SNMP(3, MILLICELSIUS)},
    [TEMPERATURE_HIGHEST] = {
        GAUGE("highest_celsius", "Highest temperature so far."), .decimals = 3,
        SNMP(4, MILLICELSIUS)},
    [TEMPERATURE_MAX] = {
        GAUGE("max_celsius", "The sensor's warning limit."), .decimals = 3, SNMP(5, MILLICELSIUS)},
    [TEMPERATURE_CRITICAL] = {
        GAUGE("critical_celsius", "The sensor's critical limit."), .decimals = 3,
        SNMP(6, MILLICELSIUS)},
};
/* clang-format on */

const struct table_schema host_schema = {
    .prefix = "infiniband_",
    .title = "The host",
    COLUMNS(host_columns),
    SNMP_TABLE(13, "Host", "This host as a whole."),
};

static const struct label device_labels[] = {
    [DEVICE_LABEL_DEVICE] = {.name = "device", SNMP_LABEL(1, "The RDMA device, such as mlx5_0.")},
    [DEVICE_LABEL_FIRMWARE] = {.name = "firmware_version",
                               SNMP_LABEL(2, "The device's firmware version.")},
    [DEVICE_LABEL_BOARD] = {.name = "board_id",
                            SNMP_LABEL(3, "The board ID, or PSID, which says what firmware fits.")},
    [DEVICE_LABEL_MODEL] = {.name = "hca_type",
                            SNMP_LABEL(4, "The model of the device's chip, such as MT4129.")},
    [DEVICE_LABEL_GUID] = {.name = "guid", SNMP_LABEL(5, "The device's node GUID.")},
    [DEVICE_LABEL_SYSTEM_GUID] = {.name = "system_guid",
                                  SNMP_LABEL(6, "The GUID that the devices of one card share.")},
    [DEVICE_LABEL_DESCRIPTION] = {.name = "description",
                                  SNMP_LABEL(7, "The device's node description.")},
    [DEVICE_LABEL_NODE_TYPE] = {.name = "node_type",
                                SNMP_LABEL(
                                    8,
                                    "The kind of node, in the words of the kernel, such as CA.")},
    [DEVICE_LABEL_DRIVER] = {.name = "driver", SNMP_LABEL(9, "The device's kernel driver.")},
    [DEVICE_LABEL_PCI_ADDRESS] = {.name = "pci_address",
                                  SNMP_LABEL(10, "The device's PCI address.")},
    [DEVICE_LABEL_FUNCTION] = {.name = "function",
                               SNMP_LABEL(11, "Whether the device is a physical function, a "
                                              "virtual function, or only for management.")},
    [DEVICE_LABEL_FIRST_DEVICE] = {.name = "first_device"},
};

const struct table_schema device_schema = {
    .prefix = "infiniband_device_",
    .title = "Devices",
    LABELS(device_labels, 1),
    COLUMNS(device_columns),
    SNMP_TABLE(3, "Device", "An RDMA device of this host."),
};

static const struct label missing_labels[] = {
    {.name = "device"}, {.name = "guid"}, {.name = "pci_address"}};
static const struct column missing_columns[] = {
    [DEVICE_MISSING] = {GAUGE("missing",
                              "1 while a device that had a port up, or is expected, is gone.")},
    [DEVICE_DRIVERLESS] = {GAUGE("driverless",
                                 "1 if the card is on the PCI bus but has no RDMA driver.")},
    [DEVICE_AUXILIARY] = {GAUGE("auxiliary",
                                "1 if the device was the second link of a Socket Direct card.")},
};

const struct table_schema missing_device_schema = {
    .prefix = "infiniband_device_",
    .title = "Missing devices",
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

static const struct label pcie_labels[] = {
    {.name = "device", SNMP_LABEL(1, "The RDMA device, such as mlx5_0.")},
};

const struct table_schema pcie_schema = {
    .prefix = "infiniband_pcie_",
    .title = "The card's PCIe link",
    LABELS(pcie_labels, 1),
    COLUMNS(pcie_columns),
    SNMP_TABLE(5, "Pcie", "The PCIe link of a device, other than a virtual function."),
};

static const struct label hop_labels[] = {
    {.name = "device", SNMP_LABEL(1, "The RDMA device, such as mlx5_0.")},
    {.name = "hop",
     .numeric = true,
     SNMP_LABEL(2, "0 for the card's own link, counting up towards the root.")},
    {.name = "pci_address",
     .unindexed = true,
     SNMP_LABEL(3, "The PCI function at the end nearer the card.")},
};

const struct table_schema pcie_hop_schema = {
    .prefix = "infiniband_pcie_hop_",
    .title = "Each PCIe link from the card (hop 0) up to the root",
    LABELS(hop_labels, 3),
    .columns = pcie_columns,
    .column_count = PCIE_HOP_COLUMNS,
    SNMP_TABLE(6, "PcieHop", "One PCIe link on the way from a device to the root."),
};

static const struct label temperature_labels[] = {
    {.name = "device", SNMP_LABEL(1, "The RDMA device, such as mlx5_0.")},
    {.name = "sensor", SNMP_LABEL(2, "The driver's name for the sensor.")},
};

const struct table_schema temperature_schema = {
    .prefix = "infiniband_temperature_",
    .title = "Temperatures",
    LABELS(temperature_labels, 2),
    COLUMNS(temperature_columns),
    SNMP_TABLE(7, "Temperature", "A sensor of a device's chip or module."),
};
