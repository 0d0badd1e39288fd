#include "collectors/host/card.h"

#include "collectors/base/clock.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/host/pci.h"

struct function {
    char address[PCI_ADDRESS_SIZE]; /* empty unless it is a physical function's own device */
    bool may_be_socket_direct;
};

/* A hypervisor may hand the two ports of one card to its guest as two cards. */
static bool is_in_real_slot(struct sysfs_folder *hardware)
{
    static const char *const hypervisors[] = {"0x1b36", "0x15ad"}; /* QEMU and VMware */
    struct sysfs_folder *slot = sysfs_child(hardware, "..");
    struct sysfs_text vendor = sysfs_text(slot, "vendor", SYSFS_QUIET);

    return !text_is_among(vendor.text, hypervisors, COUNT_OF(hypervisors)) &&
           names_contain(sysfs_list(slot), "max_link_speed");
}

static struct function function_of(struct sysfs *sysfs, const char *device)
{
    struct sysfs_folder *folder = sysfs_child(device_folder(sysfs, device), "device");
    struct function function = {0};
    struct device_hardware hardware;

    if (sysfs_exists(sysfs_child(folder, "physfn")) || device_is_management_half(sysfs, device))
        return function;
    device_hardware_init(&hardware, folder);
    device_hardware_fini(&hardware);
    COPY_TEXT(function.address, hardware.pci_address);
    /* Omni-Path gives all the cards of a host one system GUID. */
    function.may_be_socket_direct =
        is_in_real_slot(folder) &&
        (text_after(hardware.driver, "mlx") ||
         text_after(sysfs_text(device_folder(sysfs, device), "hca_type", SYSFS_QUIET).text,
                    "MT")) &&
        !device_is_guest_function(device_folder(sysfs, device));
    return function;
}

static uint64_t system_guid(struct sysfs *sysfs, const char *device)
{
    return sysfs_guid(device_folder(sysfs, device), "sys_image_guid");
}

/* Those with the same system GUID, and those of function 0 in the same slot. */
static void list_relatives(const struct collector_config *config, struct sysfs *sysfs,
                           const char *device, const char *address, struct names *relatives)
{
    const struct names *of_first =
        sysfs_list(sysfs_folder(sysfs, "class/infiniband/%s/device/../%.*s.0/infiniband", device,
                                (int)strcspn(address, "."), address));
    uint64_t guid = system_guid(sysfs, device);
    struct names devices = {0};

    devices_list(config, &devices);
    for (size_t i = 0; i < devices.count; i++) {
        const char *other = devices.items[i].text;

        if (names_contain(of_first, other) || (guid && system_guid(sysfs, other) == guid))
            names_add(relatives, other, 0);
    }
    names_fini(&devices);
}

static struct card find_card(struct sysfs *sysfs, const struct function *own,
                             const struct names *relatives)
{
    struct function first = *own;
    struct function first_in_slot = *own;
    struct card in_slot = {0};
    struct card card = {0};
    size_t twins = 0;

    for (size_t i = 0; i < relatives->count; i++) {
        const char *name = relatives->items[i].text;
        struct function other = function_of(sysfs, name);
        bool shares_slot = pci_same_slot(own->address, other.address);

        if (!shares_slot &&
            !(*other.address && own->may_be_socket_direct && other.may_be_socket_direct))
            continue;
        if (strcmp(other.address, first.address) < 0) {
            first = other;
            COPY_TEXT(card.first_device.text, name);
        }
        if (shares_slot && strcmp(other.address, first_in_slot.address) < 0) {
            first_in_slot = other;
            COPY_TEXT(in_slot.first_device.text, name);
        }
        if (!shares_slot && strcmp(strchr(other.address, '.'), strchr(own->address, '.')) == 0) {
            twins++;
            COPY_TEXT(card.twin.text, name);
            card.twin_is_first = strcmp(other.address, own->address) < 0;
        }
    }
    /* Socket Direct has two links. With more, the system GUID is that of a whole machine. */
    return twins == 1 ? card : in_slot;
}

struct card card_of(const struct collector_config *config, const char *device)
{
    struct sysfs *sysfs = sysfs_new(config->sysfs);
    struct names relatives = {0};

    sysfs_begin_pass(sysfs, clock_now_ms());

    struct function own = function_of(sysfs, device);
    if (*own.address)
        list_relatives(config, sysfs, device, own.address, &relatives);

    struct card card = find_card(sysfs, &own, &relatives);
    names_fini(&relatives);
    sysfs_free(sysfs);
    return card;
}
