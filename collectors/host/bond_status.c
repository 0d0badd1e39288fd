#include "collectors/host/bond_status.h"

#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/host/device.h"

void bond_status_fini(struct bond_status *bond)
{
    free(bond->members);
    *bond = (struct bond_status){0};
}

static struct bond_member *add_member(struct bond_status *bond, const char *name)
{
    bond->members = mem_grow(bond->members, &bond->member_capacity, bond->member_count + 1,
                             sizeof(struct bond_member));

    struct bond_member *member = &bond->members[bond->member_count++];
    *member = (struct bond_member){
        .active = BOND_UNKNOWN,
        .link_failures = BOND_UNKNOWN,
        .bytes_per_second = BOND_UNKNOWN,
        .aggregator = BOND_UNKNOWN,
    };
    COPY_TEXT(member->name, name);
    return member;
}

static uint64_t read_number(struct sysfs_folder *folder, const char *file, enum sysfs_flags flags)
{
    uint64_t value;

    return sysfs_number(folder, file, flags, &value) ? value : BOND_UNKNOWN;
}

static bool read_member(struct bond_member *member, struct sysfs *sysfs)
{
    struct sysfs_folder *netdev = netdev_folder(sysfs, member->name);
    struct sysfs_folder *details = sysfs_child(netdev, "bonding_slave");
    struct sysfs_text state = sysfs_text(details, "state", SYSFS_PLAIN);

    /* operstate will not do: the bond may have given up on a member that still has carrier. */
    COPY_TEXT(member->mii_status, sysfs_text(details, "mii_status", SYSFS_PLAIN).text);
    if (*state.text)
        member->active = strcmp(state.text, "active") == 0;
    member->link_failures = read_number(details, "link_failure_count", SYSFS_PLAIN);
    member->aggregator = read_number(details, "ad_aggregator_id", SYSFS_QUIET);
    if (!netdev_speed(netdev, &member->bytes_per_second))
        member->bytes_per_second = BOND_UNKNOWN;
    return sysfs_exists(details);
}

bool bond_status_from_sysfs(struct bond_status *bond, struct sysfs *sysfs, const char *name)
{
    struct sysfs_folder *folder = sysfs_folder(sysfs, "class/net/%s/bonding", name);
    struct names members = {0};
    char list[4096];
    bool complete = sysfs_read(folder, "slaves", SYSFS_PLAIN, list, sizeof(list));

    *bond = (struct bond_status){
        .aggregator = read_number(folder, "ad_aggregator", SYSFS_QUIET),
        .mii_interval_ms = read_number(folder, "miimon", SYSFS_PLAIN),
        .arp_interval_ms = read_number(folder, "arp_interval", SYSFS_PLAIN),
    };
    COPY_TEXT(bond->mode, sysfs_text(folder, "mode", SYSFS_PLAIN).text);
    bond->mode[strcspn(bond->mode, " ")] = '\0';
    COPY_TEXT(bond->mii_status, sysfs_text(folder, "mii_status", SYSFS_PLAIN).text);
    COPY_TEXT(bond->active_member, sysfs_text(folder, "active_slave", SYSFS_PLAIN).text);
    COPY_TEXT(bond->primary, sysfs_text(folder, "primary", SYSFS_PLAIN).text);

    names_split(&members, list, " ");
    for (size_t i = 0; i < members.count; i++)
        complete &= read_member(add_member(bond, members.items[i].text), sysfs);
    names_fini(&members);
    return complete;
}

static const char *mode_of_description(const char *description)
{
    static const struct {
        const char *words;
        const char *mode;
    } modes[] = {
        {"round-robin", "balance-rr"},
        {"active-backup", "active-backup"},
        {"xor", "balance-xor"},
        {"broadcast", "broadcast"},
        {"802.3ad", "802.3ad"},
        {"transmit load balancing", "balance-tlb"},
        {"adaptive load balancing", "balance-alb"},
    };

    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (strstr(description, modes[i].words))
            return modes[i].mode;
    return "unknown";
}

static uint64_t leading_number(const char *text)
{
    uint64_t value;

    return parse_digits(&text, 10, &value) ? value : BOND_UNKNOWN;
}

static void parse_bond_line(struct bond_status *bond, const char *label, char *value)
{
    if (strcmp(label, "Bonding Mode") == 0)
        COPY_TEXT(bond->mode, mode_of_description(value));
    else if (strcmp(label, "MII Status") == 0)
        COPY_TEXT(bond->mii_status, value);
    else if (strcmp(label, "Aggregator ID") == 0)
        bond->aggregator = leading_number(value);
    else if (strcmp(label, "MII Polling Interval (ms)") == 0)
        bond->mii_interval_ms = leading_number(value);
    else if (strcmp(label, "ARP Polling Interval (ms)") == 0)
        bond->arp_interval_ms = leading_number(value);
    else if (strcmp(value, "None") == 0)
        return;
    else if (strcmp(label, "Currently Active Slave") == 0)
        COPY_TEXT(bond->active_member, value);
    else if (strcmp(label, "Primary Slave") == 0)
        COPY_TEXT(bond->primary, strsep(&value, " "));
}

static void parse_member_line(struct bond_member *member, const char *label, const char *value)
{
    uint64_t number = leading_number(value);

    if (strcmp(label, "MII Status") == 0)
        COPY_TEXT(member->mii_status, value);
    else if (strcmp(label, "Link Failure Count") == 0)
        member->link_failures = number;
    else if (strcmp(label, "Aggregator ID") == 0)
        member->aggregator = number;
    else if (strcmp(label, "Speed") == 0 && number > 0 && number < UINT32_MAX)
        member->bytes_per_second = bytes_per_second_of_mbps(number);
}

bool bond_status_from_proc(struct bond_status *bond, char *text)
{
    struct bond_member *member = NULL;

    *bond = (struct bond_status){.aggregator = BOND_UNKNOWN,
                                 .mii_interval_ms = BOND_UNKNOWN,
                                 .arp_interval_ms = BOND_UNKNOWN};
    while (text) {
        char *value = strsep(&text, "\n");
        const char *label = text_trim(strsep(&value, ":"));

        if (!value)
            continue;
        value = text_trim(value);
        if (strcmp(label, "Slave Interface") == 0) {
            member = add_member(bond, value);
            if (strcmp(bond->mode, "active-backup") == 0)
                member->active = strcmp(value, bond->active_member) == 0;
        } else if (member) {
            parse_member_line(member, label, value);
        } else {
            parse_bond_line(bond, label, value);
        }
    }
    return *bond->mode;
}
