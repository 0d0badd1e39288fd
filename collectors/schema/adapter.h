/* An RDMA device as a card: identity, PCIe and temperature. */
#pragma once

#include "collectors/registry/table.h"

enum host_column {
    HOST_DEVICES,
    HOST_EXPECTED_PORTS,
    HOST_EXPECTED_PORTS_DOWN,
    HOST_EXPECTED_PORTS_MISSING,
    HOST_PORTS_WITHOUT_LINK,
    HOST_NVSWITCH_PORTS_INACTIVE,
};

extern const struct table_schema host_schema;

enum device_column { DEVICE_INFO };
enum device_label {
    DEVICE_LABEL_DEVICE,
    DEVICE_LABEL_FIRMWARE,
    DEVICE_LABEL_BOARD,
    DEVICE_LABEL_MODEL,
    DEVICE_LABEL_GUID,
    DEVICE_LABEL_SYSTEM_GUID,
    DEVICE_LABEL_DESCRIPTION,
    DEVICE_LABEL_NODE_TYPE,
    DEVICE_LABEL_DRIVER,
    DEVICE_LABEL_PCI_ADDRESS,
    DEVICE_LABEL_FUNCTION,
    DEVICE_LABEL_FIRST_DEVICE,
};

extern const struct table_schema device_schema;

/* The values of DEVICE_LABEL_FUNCTION, which is empty for a device without hardware. */
#define FUNCTION_PHYSICAL "physical"
#define FUNCTION_VIRTUAL "virtual"
#define FUNCTION_MANAGEMENT "management"

enum missing_device_column { DEVICE_MISSING, DEVICE_DRIVERLESS, DEVICE_AUXILIARY };
enum missing_device_label { MISSING_LABEL_DEVICE, MISSING_LABEL_GUID, MISSING_LABEL_ADDRESS };

extern const struct table_schema missing_device_schema;

/* Keyed by counter name and device; the one column is the count. */
extern const struct table_schema device_hw_schema;

enum pcie_column {
    /* The card's own link and each hop above it have these. */
    PCIE_LANES,
    PCIE_EXPECTED_LANES,
    PCIE_MAX_LANES,
    PCIE_SPEED,
    PCIE_EXPECTED_SPEED,
    PCIE_MAX_SPEED,
    PCIE_CORRECTABLE_ERRORS,
    PCIE_NONFATAL_ERRORS,
    PCIE_FATAL_ERRORS,
    PCIE_HOP_COLUMNS,

    PCIE_BANDWIDTH = PCIE_HOP_COLUMNS,
    PCIE_SLOT_BANDWIDTH,
    PCIE_MAX_BANDWIDTH,
};

extern const struct table_schema pcie_schema;

enum pcie_hop_label { HOP_LABEL_DEVICE, HOP_LABEL_HOP, HOP_LABEL_ADDRESS };

extern const struct table_schema pcie_hop_schema;

enum temperature_column {
    TEMPERATURE_NOW,
    TEMPERATURE_HIGHEST,
    TEMPERATURE_MAX,
    TEMPERATURE_CRITICAL
};

/* Keyed by device and sensor. */
extern const struct table_schema temperature_schema;
