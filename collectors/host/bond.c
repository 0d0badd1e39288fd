/* The `bond` collector: IPoIB and Ethernet bonds, and which of their members can carry traffic. */
#include "collectors/base/backoff.h"
#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/host/addresses.h"
#include "collectors/host/bond_status.h"
#include "collectors/host/device.h"
#include "collectors/schema/network.h"

#include <unistd.h>

enum { PROC_FILE_LIMIT = 1024 * 1024 };

/* A host may have very many routes, so they are not read each time. */
struct addressing {
    struct slow_look look;
    struct names interfaces; /* that have an address */
    bool is_known;
};

/* A procfs has its reader's own network in net/. If it is mounted from the host, init's is meant.
 */
static char *proc_path(const struct collector_config *config, const char *name)
{
    char *of_init = mem_format("%s/1/net/%s", config->procfs, name);

    if (strcmp(config->procfs, "/proc") != 0 && access(of_init, R_OK) == 0)
        return of_init;
    free(of_init);
    return mem_format("%s/net/%s", config->procfs, name);
}

static void list_candidates(const struct collector_config *config, struct names *names)
{
    char *path = proc_path(config, "bonding");
    struct names in_proc = {0};

    netdevs_list(config, names);
    names_read_folder(&in_proc, path);
    /* procfs makes up new inode numbers, which would look like new bonds. */
    for (size_t i = 0; i < in_proc.count; i++)
        names_add(names, in_proc.items[i].text, 0);
    if (in_proc.count)
        names_sort(names);
    names_fini(&in_proc);
    free(path);
}

/* sysfs comes first: it tells an ordinary user about LACP, and procfs does not. */
static bool read_status(const struct reading *reading, struct bond_status *bond)
{
    if (bond_status_from_sysfs(bond, reading->sysfs, reading->name))
        return true;

    char *folder = proc_path(&reading->context->config, "bonding");
    char *path = mem_format("%s/%s", folder, reading->name);
    struct buf text = {0};
    bool found = *bond->mode || bond->member_count;

    if (file_read(path, PROC_FILE_LIMIT, &text) == 0) {
        bond_status_fini(bond);
        found = bond_status_from_proc(bond, buf_str(&text));
    }
    buf_fini(&text);
    free(path);
    free(folder);
    return found;
}

static bool bond_open(const struct reading *reading, void **state)
{
    struct bond_status bond;
    bool found = read_status(reading, &bond);

    bond_status_fini(&bond);
    if (found)
        *state = mem_alloc(1, sizeof(struct addressing));
    return found;
}

static void bond_close(void *state)
{
    names_fini(&((struct addressing *)state)->interfaces);
    free(state);
}

static void read_addressing(const struct reading *reading, struct addressing *addressing)
{
    if (!slow_look_take(&addressing->look, reading->now_ms))
        return;

    char *net = proc_path(&reading->context->config, ".");
    names_fini(&addressing->interfaces);
    addressing->is_known = addresses_list_interfaces(net, &addressing->interfaces);
    free(net);
}

static void set_if_known(struct row row, unsigned column, uint64_t value)
{
    if (value != BOND_UNKNOWN)
        row_set(row, column, value);
}

static uint64_t mii_is_up(const char *status)
{
    return *status ? strcmp(status, "up") == 0 : BOND_UNKNOWN;
}

static uint64_t is_monitored(const struct bond_status *bond)
{
    if (bond->mii_interval_ms == BOND_UNKNOWN)
        return BOND_UNKNOWN;
    return bond->mii_interval_ms ||
           (bond->arp_interval_ms && bond->arp_interval_ms != BOND_UNKNOWN);
}

/* `carrier` cannot be read while the interface is set down. */
static bool lacks_carrier(struct sysfs_folder *netdev)
{
    uint64_t carrier;

    return (sysfs_number(netdev, "carrier", SYSFS_QUIET, &carrier) && !carrier) ||
           strstr(sysfs_text(netdev, "operstate", SYSFS_QUIET).text, "down");
}

static uint64_t member_is_up(struct sysfs *sysfs, const struct bond_status *bond,
                             const struct bond_member *member)
{
    uint64_t up = mii_is_up(member->mii_status);

    /* A bond that does not watch the links calls every member up for ever. */
    if (!is_monitored(bond) && lacks_carrier(netdev_folder(sysfs, member->name)))
        return 0;
    if (up != 1 || strcmp(bond->mode, "802.3ad") != 0)
        return up;
    /* Under LACP a member with link carries nothing while it sits in another aggregator. */
    if (bond->aggregator != BOND_UNKNOWN && member->aggregator != BOND_UNKNOWN)
        return member->aggregator == bond->aggregator;
    return member->active != 0;
}

static bool are_on_one_card(struct sysfs *sysfs, const char *one, const char *other)
{
    struct device_hardware first;
    struct device_hardware second;

    device_hardware_init(&first, sysfs_child(netdev_folder(sysfs, one), "device"));
    device_hardware_init(&second, sysfs_child(netdev_folder(sysfs, other), "device"));
    device_hardware_fini(&first);
    device_hardware_fini(&second);
    return pci_same_slot(first.pci_address, second.pci_address);
}

/* Members that share traffic evenly should be alike, and so should the ports of one card. A slow
 * backup on another card is a choice. An IPoIB member's rate is judged at its port. */
static uint64_t expected_speed(struct sysfs *sysfs, const struct bond_status *bond,
                               const struct bond_member *member)
{
    static const char *const even_modes[] = {"802.3ad", "balance-xor", "balance-rr"};
    uint64_t fastest = member->bytes_per_second;

    if (fastest == BOND_UNKNOWN || netdev_is_ipoib(netdev_folder(sysfs, member->name)))
        return BOND_UNKNOWN;
    for (size_t i = 0; i < bond->member_count; i++) {
        const struct bond_member *other = &bond->members[i];

        if (other->bytes_per_second != BOND_UNKNOWN && other->bytes_per_second > fastest &&
            (text_is_among(bond->mode, even_modes, COUNT_OF(even_modes)) ||
             are_on_one_card(sysfs, member->name, other->name)))
            fastest = other->bytes_per_second;
    }
    return fastest;
}

static struct row add_member(const struct reading *reading, const struct bond_status *bond,
                             const struct bond_member *member, uint64_t up)
{
    struct row row =
        snapshot_add_row(reading->out, &bond_member_schema, KEY(reading->name, member->name));

    row_set(row, MEMBER_INFO, 1);
    row_set_label(row, MEMBER_LABEL_MII_STATUS, member->mii_status);
    set_if_known(row, MEMBER_UP, up);
    set_if_known(row, MEMBER_MII_UP, mii_is_up(member->mii_status));
    set_if_known(row, MEMBER_ACTIVE, member->active);
    set_if_known(row, MEMBER_LINK_FAILURES, member->link_failures);
    set_if_known(row, MEMBER_SPEED, member->bytes_per_second);
    set_if_known(row, MEMBER_EXPECTED_SPEED, expected_speed(reading->sysfs, bond, member));
    set_if_known(row, MEMBER_AGGREGATOR, member->aggregator);
    return row;
}

static void add_members(const struct reading *reading, const struct bond_status *bond,
                        const struct addressing *addressing, struct row of_bond)
{
    uint64_t members_up = 0;
    bool all_known = true;
    bool uses_dead_member = false;

    for (size_t i = 0; i < bond->member_count; i++) {
        const struct bond_member *member = &bond->members[i];
        uint64_t up = member_is_up(reading->sysfs, bond, member);
        struct row row = add_member(reading, bond, member, up);

        if (addressing->is_known)
            row_set(row, MEMBER_HAS_ADDRESS, names_contain(&addressing->interfaces, member->name));
        members_up += up == 1;
        all_known &= up != BOND_UNKNOWN;
        uses_dead_member |= up == 0 && member->active != 0;
    }
    if (all_known)
        row_set(of_bond, BOND_MEMBERS_UP, members_up);
    row_flag(of_bond, BOND_STUCK, !is_monitored(bond) && uses_dead_member && members_up);
}

static void add_bond(const struct reading *reading, const struct bond_status *bond,
                     const struct addressing *addressing)
{
    struct row row = snapshot_add_row(reading->out, &bond_schema, KEY(reading->name));

    add_members(reading, bond, addressing, row);
    row_set(row, BOND_INFO, 1);
    row_set_label(row, BOND_LABEL_MODE, bond->mode);
    row_set_label(row, BOND_LABEL_ACTIVE_MEMBER, bond->active_member);
    row_set_label(row, BOND_LABEL_PRIMARY, bond->primary);
    row_set(row, BOND_MEMBERS, bond->member_count);
    set_if_known(row, BOND_UP, mii_is_up(bond->mii_status));
    set_if_known(row, BOND_MONITORED, is_monitored(bond));
    if (bond->aggregator != 0)
        set_if_known(row, BOND_AGGREGATOR, bond->aggregator);
}

static int bond_read(const struct reading *reading, void *state)
{
    struct bond_status bond;

    read_addressing(reading, state);
    if (read_status(reading, &bond))
        add_bond(reading, &bond, state);
    bond_status_fini(&bond);
    return 0;
}

const struct collector bond_collector = {
    .name = "bond",
    .unavailable = "no bond",
    .list = list_candidates,
    .open = bond_open,
    .close = bond_close,
    .read = bond_read,
};
