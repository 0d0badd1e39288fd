/* The `bond` collector: IPoIB and Ethernet bonds, and which of their members can carry traffic. */
#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/host/bond_status.h"
#include "collectors/host/device.h"
#include "collectors/schema/network.h"

#include <unistd.h>

enum { PROC_FILE_LIMIT = 1024 * 1024 };

/* A procfs shows its reader's own network as net/. In one mounted from the host, init's is meant.
 */
static char *proc_folder(const struct collector_config *config)
{
    char *of_init = mem_format("%s/1/net/bonding", config->procfs);

    if (strcmp(config->procfs, "/proc") != 0 && access(of_init, R_OK) == 0)
        return of_init;
    free(of_init);
    return mem_format("%s/net/bonding", config->procfs);
}

static void list_candidates(const struct collector_config *config, struct names *names)
{
    char *path = proc_folder(config);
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

    char *folder = proc_folder(&reading->context->config);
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

    (void)state;
    bond_status_fini(&bond);
    return found;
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

/* Under LACP a member with link carries nothing while it sits in another aggregator. */
static uint64_t member_is_up(const struct bond_status *bond, const struct bond_member *member)
{
    uint64_t up = mii_is_up(member->mii_status);

    if (up != 1 || strcmp(bond->mode, "802.3ad") != 0)
        return up;
    if (bond->aggregator != BOND_UNKNOWN && member->aggregator != BOND_UNKNOWN)
        return member->aggregator == bond->aggregator;
    return member->active != 0;
}

static void add_member(const struct reading *reading, const struct bond_member *member, uint64_t up)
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
    set_if_known(row, MEMBER_AGGREGATOR, member->aggregator);
}

static void add_bond(const struct reading *reading, const struct bond_status *bond)
{
    struct row row = snapshot_add_row(reading->out, &bond_schema, KEY(reading->name));
    uint64_t members_up = 0;
    bool all_known = true;

    for (size_t i = 0; i < bond->member_count; i++) {
        uint64_t up = member_is_up(bond, &bond->members[i]);

        add_member(reading, &bond->members[i], up);
        members_up += up == 1;
        all_known &= up != BOND_UNKNOWN;
    }
    row_set(row, BOND_INFO, 1);
    row_set_label(row, BOND_LABEL_MODE, bond->mode);
    row_set_label(row, BOND_LABEL_ACTIVE_MEMBER, bond->active_member);
    row_set_label(row, BOND_LABEL_PRIMARY, bond->primary);
    row_set(row, BOND_MEMBERS, bond->member_count);
    if (all_known)
        row_set(row, BOND_MEMBERS_UP, members_up);
    set_if_known(row, BOND_UP, mii_is_up(bond->mii_status));
    if (bond->aggregator != 0)
        set_if_known(row, BOND_AGGREGATOR, bond->aggregator);
}

static int bond_read(const struct reading *reading, void *state)
{
    struct bond_status bond;

    (void)state;
    if (read_status(reading, &bond))
        add_bond(reading, &bond);
    bond_status_fini(&bond);
    return 0;
}

const struct collector bond_collector = {
    .name = "bond",
    .unavailable = "no bond",
    .list = list_candidates,
    .open = bond_open,
    .read = bond_read,
};
