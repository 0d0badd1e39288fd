/* The `pcie` collector: each link between an adapter and the root complex. */
#include "collectors/base/backoff.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/host/card.h"
#include "collectors/schema/adapter.h"

enum { MAX_LANES = 32, MAX_MEGATRANSFERS = 1000 * 1000 };

/* 0 is unknown. */
struct link {
    uint64_t lanes;
    uint64_t megatransfers;
};

/* In bytes a second; 0 is unknown. */
struct capacity {
    uint64_t in_slot;
    uint64_t of_card;
};

struct pcie_state {
    struct names addresses;
    struct slow_look look;
    struct capacity capacity;
};

/* The card first, then each bridge above it. A link joins each even entry to the next, as the two
 * ports of a PCIe switch have no link between them. False if the device has no link of its own. */
static bool list_path(struct sysfs *sysfs, const char *device, struct names *addresses)
{
    struct sysfs_folder *card = device_hardware_folder(sysfs, device);
    struct device_hardware hardware;

    device_hardware_init(&hardware, card);
    /* A virtual function has no link of its own, whatever its files say. */
    if (!hardware.path || hardware.is_virtual_function ||
        !names_contain(sysfs_list(card), "current_link_speed") ||
        device_is_management_half(sysfs, device)) {
        device_hardware_fini(&hardware);
        return false;
    }
    names_add(addresses, hardware.pci_address, 0);
    for (char *slash; (slash = strrchr(hardware.path, '/'));) {
        *slash = '\0';
        if (!is_pci_address(basename(hardware.path)))
            break;
        names_add(addresses, basename(hardware.path), 0);
    }
    device_hardware_fini(&hardware);
    return true;
}

static bool pcie_open(const struct reading *reading, void **state)
{
    struct pcie_state opened = {0};

    if (!list_path(reading->sysfs, reading->name, &opened.addresses))
        return false;
    *state = memcpy(mem_alloc(1, sizeof(opened)), &opened, sizeof(opened));
    return true;
}

static void pcie_close(void *state)
{
    names_fini(&((struct pcie_state *)state)->addresses);
    free(state);
}

static struct link read_link(struct sysfs_folder *function, const char *width, const char *speed,
                             enum sysfs_flags flags)
{
    struct sysfs_text speed_text = sysfs_text(function, speed, flags);
    const char *cursor = speed_text.text;
    struct link link;

    /* An unknown width reads 0 or 255, and an unknown speed "Unknown". */
    if (!sysfs_number(function, width, flags, &link.lanes) || link.lanes > MAX_LANES)
        link.lanes = 0;
    if (!parse_thousandths(&cursor, &link.megatransfers) || link.megatransfers > MAX_MEGATRANSFERS)
        link.megatransfers = 0;
    return link;
}

static struct link read_capability(struct sysfs_folder *function)
{
    return read_link(function, "max_link_width", "max_link_speed", SYSFS_CONSTANT);
}

static struct link read_training(struct sysfs_folder *function)
{
    return read_link(function, "current_link_width", "current_link_speed", SYSFS_PLAIN);
}

static struct link common_link(struct link one, struct link other)
{
    return (struct link){MIN(one.lanes, other.lanes), MIN(one.megatransfers, other.megatransfers)};
}

static uint64_t bytes_per_second(struct link link)
{
    uint64_t raw = link.lanes * link.megatransfers * 1000 * 1000 / 8;

    if (link.megatransfers < 8000)
        return raw * 8 / 10;
    if (link.megatransfers < 64000)
        return raw * 128 / 130;
    return raw * 242 / 256; /* a flit's payload */
}

/* The last field of the last line, which is the kernel's total. */
static bool read_aer_total(struct sysfs_folder *function, const char *file, uint64_t *total)
{
    char text[1024];

    if (!sysfs_read(function, file, SYSFS_PLAIN, text, sizeof(text)))
        return false;

    const char *line = strstr(text, "TOTAL_ERR_");
    const char *field = line ? strrchr(line, ' ') : NULL;
    if (field && parse_u64(field + 1, total))
        return true;
    sysfs_reject(function, file, text);
    return false;
}

/* The hop's row, and then the device's if the hop is the card's own. */
struct hop_rows {
    struct row rows[2];
    size_t count;
};

static void set_value(const struct hop_rows *hop, enum pcie_column column, uint64_t value)
{
    for (size_t i = 0; i < hop->count; i++)
        row_set(hop->rows[i], column, value);
}

static void set_link(const struct hop_rows *hop, struct link link, enum pcie_column lanes,
                     enum pcie_column speed)
{
    if (link.lanes)
        set_value(hop, lanes, link.lanes);
    if (link.megatransfers)
        set_value(hop, speed, link.megatransfers * 1000 * 1000);
}

/* Either end may be the one to see a link's errors: a hop counts both, a device only its own. */
static void read_errors(const struct hop_rows *hop, struct sysfs_folder *lower,
                        struct sysfs_folder *upper)
{
    static const struct {
        enum pcie_column column;
        const char *file;
    } kinds[] = {
        {PCIE_CORRECTABLE_ERRORS, "aer_dev_correctable"},
        {PCIE_NONFATAL_ERRORS, "aer_dev_nonfatal"},
        {PCIE_FATAL_ERRORS, "aer_dev_fatal"},
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint64_t below = 0;
        uint64_t above = 0;
        bool found = read_aer_total(lower, kinds[i].file, &below);

        if (found && hop->count > 1)
            row_set(hop->rows[1], kinds[i].column, below);
        if ((upper && read_aer_total(upper, kinds[i].file, &above)) || found)
            row_set(hop->rows[0], kinds[i].column, below + above);
    }
}

/* Returns what the hop carries, or 0. */
static uint64_t read_hop(const struct hop_rows *hop, struct sysfs_folder *lower,
                         struct sysfs_folder *upper)
{
    struct link trained = read_training(lower);
    struct link own = read_capability(lower);

    set_link(hop, trained, PCIE_LANES, PCIE_SPEED);
    set_link(hop, own, PCIE_MAX_LANES, PCIE_MAX_SPEED);
    /* Without the slot, as in a virtual machine, a slower link cannot be called a fault. */
    if (upper)
        set_link(hop, common_link(own, read_capability(upper)), PCIE_EXPECTED_LANES,
                 PCIE_EXPECTED_SPEED);
    read_errors(hop, lower, upper);
    return bytes_per_second(trained);
}

/* What a hop can carry once it is sound. Where the slot does not tell, its training must. */
static uint64_t hop_capacity(struct sysfs_folder *lower, bool has_slot)
{
    struct link slot = has_slot ? read_capability(sysfs_child(lower, "..")) : (struct link){0};
    uint64_t capacity = bytes_per_second(common_link(read_capability(lower), slot));

    return capacity ? capacity : bytes_per_second(read_training(lower));
}

/* A GPU on the same PCIe switch is fed from there, so the links above that switch do not count. */
static struct capacity path_capacity(struct sysfs *sysfs, const char *device)
{
    struct sysfs_folder *lower = device_hardware_folder(sysfs, device);
    struct capacity capacity = {0, bytes_per_second(read_capability(lower))};
    struct names addresses = {0};

    list_path(sysfs, device, &addresses);
    for (size_t i = 0; i < addresses.count && !(i && pci_has_gpu_below(sysfs_path(lower)));
         i += 2) {
        uint64_t hop = hop_capacity(lower, i + 1 < addresses.count);

        if (i == 0 || (hop && hop < capacity.in_slot))
            capacity.in_slot = hop;
        lower = sysfs_child(lower, "../..");
    }
    names_fini(&addresses);
    return capacity;
}

static struct capacity card_capacity(const struct reading *reading)
{
    struct card card = card_of(&reading->context->config, reading->name);
    struct capacity own = path_capacity(reading->sysfs, reading->name);
    struct capacity twin =
        *card.twin.text ? path_capacity(reading->sysfs, card.twin.text) : (struct capacity){0};

    return (struct capacity){own.in_slot + twin.in_slot, own.of_card + twin.of_card};
}

static int pcie_read(const struct reading *reading, void *state)
{
    struct pcie_state *pcie = state;
    const struct names *addresses = &pcie->addresses;
    struct row device = snapshot_add_row(reading->out, &pcie_schema, KEY(reading->name));
    struct sysfs_folder *lower = device_hardware_folder(reading->sysfs, reading->name);
    uint64_t narrowest = UINT64_MAX;

    for (size_t i = 0; i < addresses->count; i += 2) {
        struct sysfs_folder *upper = i + 1 < addresses->count ? sysfs_child(lower, "..") : NULL;
        struct row own = snapshot_add_row(
            reading->out, &pcie_hop_schema,
            KEY(reading->name, text_of_number(i / 2).text, addresses->items[i].text));
        struct hop_rows hop = {{own, device}, i == 0 ? 2 : 1};
        uint64_t bandwidth = read_hop(&hop, lower, upper);

        if (bandwidth || i == 0)
            narrowest = MIN(narrowest, bandwidth);
        if (i + 2 < addresses->count)
            lower = sysfs_child(lower, "../..");
    }
    if (narrowest)
        row_set(device, PCIE_BANDWIDTH, narrowest);
    if (slow_look_take(&pcie->look, reading->now_ms))
        pcie->capacity = card_capacity(reading);
    if (pcie->capacity.in_slot)
        row_set(device, PCIE_SLOT_BANDWIDTH, pcie->capacity.in_slot);
    if (pcie->capacity.of_card)
        row_set(device, PCIE_MAX_BANDWIDTH, pcie->capacity.of_card);
    return 0;
}

const struct collector pcie_collector = {
    .name = "pcie",
    .unavailable = "no RDMA device shows a PCIe link",
    .list = devices_list,
    .open = pcie_open,
    .close = pcie_close,
    .read = pcie_read,
};
