/* The PCI bus, as far as it can be seen without an RDMA device. None of this enters a driver. */
#pragma once

#include "collectors/base/names.h"

enum { PCI_ADDRESS_SIZE = 32 };

/* Such as 0000:3b:00.1. */
bool is_pci_address(const char *name);

/* Whether two addresses differ at most in the function. */
bool pci_same_slot(const char *one, const char *other);

/* Whether one of Mellanox's device IDs is that of a virtual function. */
bool pci_is_virtual_model(uint64_t device_id);

/* The name of the driver that is bound to the hardware at `path`; empty if there is none. */
void read_driver_name(const char *path, char *name, size_t size);

/* Whether a GPU or another accelerator lies below the PCIe switch port at `path`. */
bool pci_has_gpu_below(const char *path);

/* Lists the addresses of Mellanox's physical network functions. */
void pci_list_adapters(const char *sysfs, struct names *addresses);

/* In a RoCE LAG, function 0 has the one RDMA device for the ports of all functions. */
bool pci_is_in_lag(const char *sysfs, const char *address);

/* A function that is on the bus. */
struct pci_adapter {
    bool is_infiniband;
    bool has_driver;
    bool lacks_rdma_device; /* and has not been handed to another driver, such as vfio-pci */
};

/* All false if there is no such function. */
struct pci_adapter pci_adapter_at(const char *sysfs, const char *address);
