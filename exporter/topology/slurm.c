/* The topology as Slurm's topology.conf, for the plugin topology/tree. slurmctld does not start if
 * a name has a blank or stands twice, or if a switch has both nodes and switches, or neither. */
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/targets/hostlist.h"
#include "exporter/topology/style.h"
#include "exporter/topology/tiers.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

enum { LONGEST_STEM = 40, MOST_FINAL_DIGITS = 18 };

struct entry {
    struct tier_switch *tier;
    char *name;
};

struct file {
    struct tiers tiers;
    struct entry *entries; /* in the order of the tiers' switches */
    struct buf *out;
};

/* Letters and digits with single hyphens between them, so a name with "_" is one that we made up.
 * Empty for a switch that nobody has named. */
static char *stem_of(const struct topology_node *node)
{
    const char *managed = text_after(node->name, "MF0;");
    const char *name = managed ? managed : strstr(node->name, FACTORY_NAME) ? "" : node->name;
    const char *end = name + strcspn(name, managed ? ":" : "");
    struct buf stem = {0};

    for (const char *at = name; at < end && stem.length < LONGEST_STEM; at++) {
        if (!isalnum((unsigned char)*at))
            continue;
        if (stem.length && !isalnum((unsigned char)at[-1]))
            buf_put_char(&stem, '-');
        buf_put_char(&stem, *at);
    }
    return buf_str(&stem);
}

/* Slurm reads the digits at the end of a name as a 64-bit number, and loses the switch if they do
 * not fit. */
static bool can_stand_alone(const char *stem)
{
    const char *end = stem + strlen(stem);
    const char *number = end;

    while (number > stem && isdigit((unsigned char)number[-1]))
        number--;
    return *stem && end - number <= MOST_FINAL_DIGITS;
}

static int compare_names(const void *left, const void *right)
{
    return strcasecmp(((const struct entry *)left)->name, ((const struct entry *)right)->name);
}

static int compare_tiers(const void *left, const void *right)
{
    const struct entry *one = left;
    const struct entry *other = right;

    if (one->tier->level != other->tier->level)
        return one->tier->level < other->tier->level ? -1 : 1;
    return compare_names(left, right);
}

/* All that share a stem get their GUID, so no name depends on the order of discovery. Leaves
 * `sorted` with the same entries. */
static void give_names(struct file *file, struct entry *sorted)
{
    const size_t count = file->tiers.count;

    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct entry){&file->tiers.switches[i], stem_of(file->tiers.switches[i].node)};
    qsort(sorted, count, sizeof(*sorted), compare_names);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count; end++)
            if (compare_names(&sorted[first], &sorted[end]))
                break;
        for (struct entry *entry = sorted + first; entry < sorted + end; entry++) {
            char *stem = entry->name;

            if (end - first > 1 || !can_stand_alone(stem)) {
                entry->name = mem_format("%s_%016" PRIx64, *stem ? stem : "switch",
                                         entry->tier->node->info.guid);
                free(stem);
            }
            file->entries[entry->tier - file->tiers.switches] = *entry;
        }
    }
}

static void put_line(const char *name, const char *ending, const char *key, struct names *members,
                     struct buf *out)
{
    buf_printf(out, "SwitchName=%s%s %s=", name, ending, key);
    hostlist_fold(members, out);
    buf_put_char(out, '\n');
}

static void put_switch(const struct file *file, const struct entry *entry)
{
    struct tier_switch *tier = entry->tier;
    struct names children = {0};

    /* The GUID comes last, as a backslash at the end would continue the line. */
    buf_put_str(file->out, "# ");
    text_put_quoted(file->out, tier->node->name);
    buf_printf(file->out, " %s\n", text_of_guid(tier->node->info.guid).text);
    if (tier->hosts.count)
        put_line(entry->name, tier->child_count ? "_hosts" : "", "Nodes", &tier->hosts, file->out);
    if (!tier->child_count)
        return;
    if (tier->hosts.count)
        names_add_format(&children, "%s_hosts", entry->name);
    for (size_t i = 0; i < tier->child_count; i++)
        names_add(&children, file->entries[tier->children[i] - file->tiers.switches].name, 0);
    put_line(entry->name, "", "Switches", &children, file->out);
    names_fini(&children);
}

/* Slurm looks for a job's nodes below any one of the highest switches, and refuses the job if that
 * switch lacks some of them. Returns whether a switch had to be made up. */
static bool put_top(const struct file *file, const struct tier_island *island, size_t number)
{
    struct names highest = {0};
    bool is_needed = false;

    for (size_t i = 0; i < file->tiers.count; i++) {
        const struct tier_switch *tier = &file->tiers.switches[i];

        if (tier->island != island || !tier->covered || tier->has_parent)
            continue;
        names_add(&highest, file->entries[i].name, 0);
        is_needed |= tier->covered < island->hosts;
    }
    if (is_needed) {
        buf_put_str(file->out, "# This switch is made up, so that a job can span its members.\n");
        put_line("top_", text_of_number(number).text, "Switches", &highest, file->out);
    }
    names_fini(&highest);
    return is_needed;
}

static void note_omissions(const struct tiers *tiers, struct names *notes)
{
    if (tiers->unnamed_adapters)
        names_add_format(notes, "adapters that are left out for lack of a host name: %zu",
                         tiers->unnamed_adapters);
    if (tiers->switchless_hosts)
        names_add_format(notes, "hosts that are left out for lack of a cable to a switch: %zu",
                         tiers->switchless_hosts);
}

static void put_file(const struct topology *topology, struct buf *out)
{
    struct file file = {tiers_of(topology), .out = out};
    struct entry *sorted = mem_alloc(file.tiers.count, sizeof(*sorted));
    struct names notes = {0};

    buf_put_str(out, "# Written by ibwatch, for TopologyPlugin=topology/tree.\n");
    note_omissions(&file.tiers, &notes);
    for (size_t i = 0; i < notes.count; i++)
        buf_printf(out, "# Note: %s\n", notes.items[i].text);
    file.entries = mem_alloc(file.tiers.count, sizeof(*file.entries));
    give_names(&file, sorted);
    qsort(sorted, file.tiers.count, sizeof(*sorted), compare_tiers);
    for (size_t i = 0; i < file.tiers.count; i++)
        if (sorted[i].tier->covered)
            put_switch(&file, &sorted[i]);
    for (size_t i = 0, tops = 0; i < file.tiers.island_count; i++)
        tops += put_top(&file, &file.tiers.islands[i], tops + 1);
    for (size_t i = 0; i < file.tiers.count; i++)
        free(sorted[i].name);
    free(sorted);
    free(file.entries);
    names_fini(&notes);
    tiers_fini(&file.tiers);
}

static int review(const struct topology *topology, struct names *warnings, struct error *error)
{
    struct tiers tiers = tiers_of(topology);
    int err = 0;

    note_omissions(&tiers, warnings);
    if (!tiers.count)
        err = error_set(error, "the fabric has no switch, so Slurm needs no topology.conf");
    else if (!tiers.hosts)
        err = error_set(error, "no adapter on a switch has its host's name; run rdma-ndd on the "
                               "hosts, or set fabric.node-name-map");
    tiers_fini(&tiers);
    return err;
}

const struct topology_style slurm_style = {.name = "slurm", .put_all = put_file, .review = review};
