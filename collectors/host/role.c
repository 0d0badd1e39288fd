#include "collectors/host/role.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/host/pci.h"
#include "collectors/targets/target.h"

/* The cards that join an HGX board's NVSwitches to the host, on B200 and on B300. */
static const char *const bridge_boards[] = {"MT_0000001121", "NVD0000000079"};

static bool is_paravirtual(struct sysfs_folder *netdev)
{
    char *hardware = mem_format("%s/device", sysfs_path(netdev));
    char driver[64];

    read_driver_name(hardware, driver, sizeof(driver));
    free(hardware);
    return strcmp(driver, "hv_netvsc") == 0;
}

/* Hyper-V puts the function's interface under one of its own, which carries on without it. */
static bool is_under_paravirtual(struct sysfs_folder *netdev)
{
    const struct names *entries = sysfs_list(netdev);

    for (size_t i = 0; i < entries->count; i++) {
        const char *entry = entries->items[i].text;

        if ((strcmp(entry, "master") == 0 || text_after(entry, "upper_")) &&
            is_paravirtual(sysfs_child(netdev, entry)))
            return true;
    }
    return is_paravirtual(netdev);
}

/* What is found here stays, as an interface is taken apart before its device goes. */
static void look_at_interfaces(struct device_traits *traits, struct sysfs *sysfs,
                               struct sysfs_folder *device)
{
    struct sysfs_folder *own = sysfs_child(device, "device/net");
    const struct names *netdevs = sysfs_list(own);
    struct device_port port;

    if (!device_next_port(device, &(size_t){0}, &port) ||
        is_infiniband(port_link_layer(&port).text))
        return;

    struct sysfs_text first = port_netdev(device, &port, false);
    traits->serves_cloud_interface |=
        *first.text && is_under_paravirtual(netdev_folder(sysfs, first.text));
    for (size_t i = 0; !traits->has_representors && i < netdevs->count; i++)
        traits->has_representors = netdev_is_representor(sysfs_child(own, netdevs->items[i].text));
}

/* A sub-function's hardware lies within that of its physical function. */
static struct sysfs_text find_physical_device(struct sysfs *sysfs, struct sysfs_folder *hardware)
{
    const struct names *devices = sysfs_list(sysfs_child(hardware, "physfn/infiniband"));
    struct sysfs_text found = {""};

    if (devices->count == 0)
        devices = sysfs_list(sysfs_child(hardware, "../infiniband"));
    for (size_t i = 0; i < devices->count && !*found.text; i++)
        if (!device_is_management_half(sysfs, devices->items[i].text))
            COPY_TEXT(found.text, devices->items[i].text);
    return found;
}

void device_traits_update(struct device_traits *traits, const struct collector_config *config,
                          const char *device, uint64_t now_ms)
{
    if (!slow_look_take(&traits->look, now_ms))
        return;

    /* A reader of its own, so that the caller's does not keep all these files open. */
    struct sysfs *sysfs = sysfs_new(config->sysfs);
    sysfs_begin_pass(sysfs, now_ms);

    struct sysfs_folder *folder = device_folder(sysfs, device);
    struct sysfs_folder *hardware = device_hardware_folder(sysfs, device);
    traits->card = card_of(config, device);
    traits->is_virtual_function = hardware_is_virtual_function(hardware);
    traits->is_guest_function = !traits->is_virtual_function && device_is_guest_function(folder);
    traits->is_management_half = device_is_management_half(sysfs, device);
    traits->is_nvswitch_bridge = text_is_among(sysfs_text(folder, "board_id", SYSFS_QUIET).text,
                                               bridge_boards, COUNT_OF(bridge_boards));
    if (traits->is_virtual_function)
        traits->parent = find_physical_device(sysfs, hardware);
    else
        traits->parent = traits->card.twin_is_first ? traits->card.twin : (struct sysfs_text){""};
    if (!traits->is_virtual_function)
        look_at_interfaces(traits, sysfs, folder);
    sysfs_free(sysfs);
}

/* In switchdev mode, a port past the first has no interface until a function is given to it. */
static bool is_representor(const struct port_evidence *evidence)
{
    if (evidence->is_infiniband)
        return false;
    return evidence->netdev ? netdev_is_representor(evidence->netdev)
                            : evidence->traits->has_representors && evidence->port->number > 1;
}

enum port_role port_role_find(const struct collector_config *config, const char *device,
                              const struct port_evidence *evidence)
{
    const struct device_traits *traits = evidence->traits;
    const char *chosen = assignments_find(&config->roles, device, evidence->port->label, false);
    const struct {
        enum port_role role;
        bool is_shown;
    } signs[] = {
        {ROLE_VIRTUAL_FUNCTION, traits->is_virtual_function},
        {ROLE_PLANE, traits->is_management_half},
        {ROLE_NVSWITCH_BRIDGE, traits->is_nvswitch_bridge},
        {ROLE_CLOUD_FRONT_END, traits->serves_cloud_interface && !evidence->is_infiniband},
        {ROLE_REPRESENTOR, !traits->is_virtual_function && is_representor(evidence)},
        {ROLE_SOCKET_DIRECT, traits->card.twin_is_first},
    };
    unsigned role;

    if (chosen && parse_choice(chosen, port_role_names, &role))
        return role;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (signs[i].is_shown)
            return signs[i].role;
    return ROLE_CABLE;
}
