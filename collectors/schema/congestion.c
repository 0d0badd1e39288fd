#include "collectors/schema/congestion.h"

#include "collectors/base/parse.h"
#include "collectors/schema/port.h"
#include "collectors/schema/schema.h"

const char *const root_kind_names[] = {
    [ROOT_FULL_LINK] = "full_link",
    [ROOT_SLOW_RECEIVER] = "slow_receiver",
    [ROOT_DEADLOCK] = "deadlock",
    NULL,
};

/* clang-format off */
#define SENDING_PORT_LABELS                                                                                  \
    {.name = "guid", .is_guid = true, SNMP_LABEL(1, "The GUID of the node that sends.")},                    \
    {.name = "node", .unindexed = true, SNMP_LABEL(3, "The name of the node that sends.")},                  \
    {.name = "port", .numeric = true, SNMP_LABEL(2, "The number of the port that sends.")}

static const struct label root_labels[] = {
    SENDING_PORT_LABELS,
    [ROOT_LABEL_KIND] = {.name = "kind", SNMP_LABEL(4, "full_link, slow_receiver or deadlock.")},
};

static const struct column root_columns[] = {
    [ROOT_INFO] = {INFO("The port is a root of congestion. kind is full_link, slow_receiver or deadlock.")},
    [ROOT_VICTIMS] = {
        GAUGE("victims", "Stalled ports that only this root can be holding up."), .snmp_column = 5},
    [ROOT_SENDING] = {
        GAUGE("sending_ratio", "The share of the link's capacity that the port used between the last two sweeps."),
        .decimals = 4, SNMP(6, PER_TEN_THOUSAND)},
};

static const struct label victim_labels[] = {
    SENDING_PORT_LABELS,
    [VICTIM_LABEL_ROOT] = {.name = "root_guid", SNMP_LABEL(4, "The GUID of the root's switch.")},
    {.name = "root_node", SNMP_LABEL(5, "The name of the root's switch.")},
    {.name = "root_port", .numeric = true, SNMP_LABEL(6, "The number of the root's port.")},
};

static const struct column victim_columns[] = {
    [VICTIM_INFO] = {INFO("The port is stalled, and the labels name the root that holds the port up.")},
};
/* clang-format on */

const struct table_schema root_schema = {
    .prefix = "infiniband_fabric_congestion_root_",
    .title = "The roots of congestion",
    LABELS(root_labels, 3),
    COLUMNS(root_columns),
    SNMP_TABLE(46, "CongestionRoot", "A switch's port at which congestion starts."),
};

const struct table_schema victim_schema = {
    .prefix = "infiniband_fabric_congestion_victim_",
    .title = "The ports that a root of congestion holds up",
    LABELS(victim_labels, 3),
    COLUMNS(victim_columns),
    SNMP_TABLE(47, "CongestionVictim",
               "A stalled port whose root is known. Served only with snmp.fabric-ports."),
    .snmp_is_long = true,
};

/* Finds the port that three labels of another table's row name. */
static bool find_port(const struct table *in, const struct table *table, size_t row, unsigned first,
                      size_t *found)
{
    return table_find(in,
                      KEY(table_label(table, row, first), table_label(table, row, first + 1),
                          table_label(table, row, first + 2)),
                      3, found);
}

/* The tables may come from a bundle, so they may disagree. */
struct blame blame_of_root(const struct snapshot *tables, size_t root)
{
    struct blame blame = {.roots = snapshot_table(tables, &root_schema), .root = root};
    unsigned kind;

    if (parse_choice(table_label(blame.roots, root, ROOT_LABEL_KIND), root_kind_names, &kind) &&
        find_port(snapshot_table(tables, &end_schema), blame.roots, root, ROOT_LABEL_GUID,
                  &blame.root_end)) {
        blame.role = BLAME_ROOT;
        blame.kind = kind;
    }
    return blame;
}

struct blame blame_of_end(const struct snapshot *tables, size_t end)
{
    const struct table *roots = snapshot_table(tables, &root_schema);
    struct blame blame = {0};
    size_t row;

    if (!roots)
        return blame;

    const struct table *ends = snapshot_table(tables, &end_schema);
    const struct table *victims = snapshot_table(tables, &victim_schema);
    if (find_port(roots, ends, end, END_LABEL_GUID, &row))
        return blame_of_root(tables, row);
    if (find_port(victims, ends, end, END_LABEL_GUID, &row) &&
        find_port(roots, victims, row, VICTIM_LABEL_ROOT, &row))
        blame = blame_of_root(tables, row);
    if (blame.role)
        blame.role = BLAME_VICTIM;
    return blame;
}
