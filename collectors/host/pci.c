#include "collectors/host/pci.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#include <glob.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { VENDOR_MELLANOX = 0x15b3, DEEPEST_NESTING = 8 };

/* The first byte of a class code, or the first two. */
enum {
    CLASS_NETWORK = 0x02,
    CLASS_DISPLAY = 0x03,
    CLASS_ACCELERATOR = 0x12,
    CLASS_INFINIBAND = 0x0207,
};

bool is_pci_address(const char *name)
{
    static const char after_each_field[] = {':', ':', '.', '\0'};
    uint64_t field;

    for (size_t i = 0; i < sizeof(after_each_field); i++)
        if (!parse_digits(&name, 16, &field) || *name++ != after_each_field[i])
            return false;
    return true;
}

bool pci_same_slot(const char *one, const char *other)
{
    return *one && strncmp(one, other, strcspn(one, ".") + 1) == 0;
}

bool pci_is_virtual_model(uint64_t device_id)
{
    static const uint16_t ids[] = {0x1004, 0x1012, 0x1014, 0x1016, 0x1018,
                                   0x101a, 0x101c, 0x101e, 0xa2d3};

    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (ids[i] == device_id)
            return true;
    return false;
}

void read_driver_name(const char *path, char *name, size_t size)
{
    char target[PATH_MAX];
    char *link = mem_format("%s/driver", path);
    ssize_t length = readlink(link, target, sizeof(target) - 1);

    free(link);
    target[MAX(length, 0)] = '\0';
    text_copy(name, size, basename(target));
}

/* 0 if it cannot be read. */
static uint64_t read_id(const char *function, const char *name)
{
    uint64_t id;

    return file_read_number(function, name, &id) ? id : 0;
}

static bool has_entry(const char *function, const char *name)
{
    char *path = mem_format("%s/%s", function, name);
    bool exists = access(path, F_OK) == 0;

    free(path);
    return exists;
}

static bool leads_to_gpu(const char *path, unsigned depth) // NOLINT(misc-no-recursion)
{
    uint64_t class = read_id(path, "class") >> 16;
    bool found = class == CLASS_DISPLAY || class == CLASS_ACCELERATOR;
    struct names entries = {0};

    if (!found && depth < DEEPEST_NESTING)
        names_read_folder(&entries, path);
    for (size_t i = 0; !found && i < entries.count; i++) {
        char *below = mem_format("%s/%s", path, entries.items[i].text);

        found = is_pci_address(entries.items[i].text) && leads_to_gpu(below, depth + 1);
        free(below);
    }
    names_fini(&entries);
    return found;
}

bool pci_has_gpu_below(const char *path)
{
    return leads_to_gpu(path, 0);
}

/* A cloud may take a guest's Ethernet function away at any time. */
static bool is_fixed_network_function(const char *function)
{
    uint64_t class = read_id(function, "class");

    return class >> 16 == CLASS_NETWORK && !has_entry(function, "physfn") &&
           (class >> 8 == CLASS_INFINIBAND || !pci_is_virtual_model(read_id(function, "device")));
}

void pci_list_adapters(const char *sysfs, struct names *addresses)
{
    char *bus = mem_format("%s/bus/pci/devices", sysfs);
    struct names all = {0};

    names_read_folder(&all, bus);
    for (size_t i = 0; i < all.count; i++) {
        char *function = mem_format("%s/%s", bus, all.items[i].text);

        if (read_id(function, "vendor") == VENDOR_MELLANOX && is_fixed_network_function(function))
            names_add(addresses, all.items[i].text, 0);
        free(function);
    }
    names_fini(&all);
    free(bus);
}

bool pci_is_in_lag(const char *sysfs, const char *address)
{
    char *members = mem_format("%s/bus/pci/devices/%s/net/*/bonding_slave", sysfs, address);
    char *first =
        mem_format("%s/bus/pci/devices/%.*s.0", sysfs, (int)strcspn(address, "."), address);
    glob_t found;
    bool is_member = glob(members, 0, NULL, &found) == 0 && has_entry(first, "infiniband");

    globfree(&found);
    free(first);
    free(members);
    return is_member;
}

struct pci_adapter pci_adapter_at(const char *sysfs, const char *address)
{
    static const char *const lenders[] = {"vfio-pci", "mlx5_vfio_pci", "pci-stub",
                                          "pciback",  "igb_uio",       "uio_pci_generic"};
    char *function = mem_format("%s/bus/pci/devices/%s", sysfs, address);
    struct pci_adapter adapter = {0};
    char driver[64];

    /* A device in another network namespace leaves this folder empty, but does not remove it. */
    if (is_pci_address(address) && has_entry(function, ".") && !has_entry(function, "infiniband")) {
        read_driver_name(function, driver, sizeof(driver));
        adapter = (struct pci_adapter){
            .is_infiniband = read_id(function, "class") >> 8 == CLASS_INFINIBAND,
            .has_driver = *driver,
            .lacks_rdma_device = !text_is_among(driver, lenders, COUNT_OF(lenders)),
        };
    }
    free(function);
    return adapter;
}
