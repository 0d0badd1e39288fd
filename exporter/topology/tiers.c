#include "exporter/topology/tiers.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/hosts.h"

#include <limits.h>

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-_"

struct build {
    struct tiers tiers;
    const struct topology *topology;
    struct tier_switch **of_node; /* NULL for a node that is no switch */
    struct tier_switch **queue;
    size_t queued;
    size_t stamp;
};

/* NULL if the port's cable does not lead to a switch. */
static struct tier_switch *switch_beyond(const struct build *build,
                                         const struct topology_port *port)
{
    return port_partner(port) ? build->of_node[port->peer->node - build->topology->nodes] : NULL;
}

static void empty_queue(struct build *build)
{
    build->queued = 0;
    build->stamp++;
}

/* Returns false for NULL, and for a switch that has been queued since the queue was emptied. */
static bool enqueue(struct build *build, struct tier_switch *one)
{
    if (!one || one->stamp == build->stamp)
        return false;
    one->stamp = build->stamp;
    build->queue[build->queued++] = one;
    return true;
}

static void enqueue_neighbours(struct build *build, const struct tier_switch *one)
{
    for (size_t i = 0; i < one->node->port_count; i++)
        if (switch_beyond(build, &one->node->ports[i]) != one)
            enqueue(build, switch_beyond(build, &one->node->ports[i]));
}

static void count_adapters(struct tier_switch *one)
{
    for (size_t i = 0; i < one->node->port_count; i++) {
        const struct topology_port *far = port_partner(&one->node->ports[i]);

        if (far && far->node->info.type == NODE_ADAPTER && !node_is_aggregator(far->node)) {
            one->has_adapters = true;
            one->island->cables++;
        }
    }
}

static void find_islands(struct build *build)
{
    struct tiers *tiers = &build->tiers;

    for (size_t i = 0; i < tiers->count; i++) {
        if (tiers->switches[i].island)
            continue;
        empty_queue(build);
        enqueue(build, &tiers->switches[i]);
        for (size_t next = 0; next < build->queued; next++) {
            build->queue[next]->island = &tiers->islands[tiers->island_count];
            count_adapters(build->queue[next]);
            enqueue_neighbours(build, build->queue[next]);
        }
        tiers->island_count++;
    }
}

/* All hosts make the same choice, however their adapters are numbered, or no job could span them.
 */
static bool is_preferred(const struct tier_island *one, const struct tier_island *other)
{
    return one->cables != other->cables ? one->cables > other->cables : one < other;
}

/* The first rail on the island with the most adapters, so that neighbours get the same leaf. */
static struct tier_switch *home_of(const struct build *build, struct hosts host)
{
    struct tier_switch *home = NULL;

    for (size_t i = 0; i < host.count; i++) {
        const struct topology_node *node = host.adapters[i].node;

        for (size_t j = 0; j < node->port_count; j++) {
            struct tier_switch *leaf = switch_beyond(build, &node->ports[j]);

            if (leaf && (!home || is_preferred(leaf->island, home->island)))
                home = leaf;
        }
    }
    return home;
}

static void place_host(struct build *build, struct hosts host)
{
    struct tier_switch *home = home_of(build, host);
    const char *name = host.adapters->host;

    if (name[strspn(name, HOST_LETTERS)] || strcmp(name, "localhost") == 0)
        return;
    build->tiers.unnamed_adapters -= host.count;
    if (!home) {
        build->tiers.switchless_hosts++;
        return;
    }
    /* Slurm minds the case of a name. */
    names_add_format(&home->hosts, "%.*s", (int)strlen(name), host.adapters->node->name);
    home->island->hosts++;
    build->tiers.hosts++;
}

static void place_hosts(struct build *build)
{
    struct hosts all = hosts_of(build->topology);

    for (size_t i = 0; i < all.count;) {
        struct hosts host = hosts_find(&all, all.adapters[i].host);

        place_host(build, host);
        i += host.count;
    }
    hosts_fini(&all);
}

/* A spine may have a host too. Unlike a switch in a ring, it then has more neighbours with hosts
 * than any of those neighbours has. */
static bool is_leaf(const struct build *build, const struct tier_switch *one)
{
    for (size_t i = 0; i < one->node->port_count; i++) {
        const struct tier_switch *other = switch_beyond(build, &one->node->ports[i]);

        if (other && other != one && other->has_adapters &&
            other->neighbours_with_adapters >= one->neighbours_with_adapters)
            return one->has_adapters;
    }
    return one->has_adapters && !one->neighbours_with_adapters;
}

/* A switch's level is its distance from the nearest leaf. Returns the highest. */
static unsigned find_levels(struct build *build)
{
    struct tier_switch *const end = build->tiers.switches + build->tiers.count;

    for (struct tier_switch *one = build->tiers.switches; one < end; one++) {
        empty_queue(build);
        enqueue_neighbours(build, one);
        for (size_t i = 0; i < build->queued; i++)
            one->neighbours_with_adapters += build->queue[i]->has_adapters;
    }
    empty_queue(build);
    for (struct tier_switch *one = build->tiers.switches; one < end; one++)
        if (is_leaf(build, one) && enqueue(build, one))
            one->level = 0;
    for (size_t next = 0; next < build->queued; next++) {
        size_t first_new = build->queued;

        enqueue_neighbours(build, build->queue[next]);
        for (size_t i = first_new; i < build->queued; i++)
            build->queue[i]->level = build->queue[next]->level + 1;
    }
    return build->queued ? build->queue[build->queued - 1]->level : 0;
}

static size_t count_covered(struct build *build, struct tier_switch *top)
{
    size_t hosts = 0;

    empty_queue(build);
    enqueue(build, top);
    for (size_t next = 0; next < build->queued; next++) {
        hosts += build->queue[next]->hosts.count;
        for (size_t i = 0; i < build->queue[next]->child_count; i++)
            enqueue(build, build->queue[next]->children[i]);
    }
    return hosts;
}

static void adopt_children(struct build *build, struct tier_switch *one)
{
    empty_queue(build);
    enqueue_neighbours(build, one);
    one->children = mem_alloc(build->queued, sizeof(void *));
    for (size_t i = 0; i < build->queued; i++)
        if (build->queue[i]->level < one->level && build->queue[i]->covered)
            one->children[one->child_count++] = build->queue[i];
    one->covered = count_covered(build, one);
    /* A leaf without hosts would pass for a switch above the spines, but it joins nothing. */
    for (size_t i = 0; one->level > 1 && i < one->child_count; i++)
        if (one->children[i]->covered == one->covered)
            one->covered = 0;
    for (size_t i = 0; one->covered && i < one->child_count; i++)
        one->children[i]->has_parent = true;
}

struct tiers tiers_of(const struct topology *topology)
{
    struct build build = {.topology = topology,
                          .of_node = mem_alloc(topology->node_count, sizeof(void *)),
                          .queue = mem_alloc(topology->node_count, sizeof(void *))};
    struct tiers *tiers = &build.tiers;
    size_t switches = 0;

    for (size_t i = 0; i < topology->node_count; i++)
        switches += topology->nodes[i].info.type == NODE_SWITCH;
    tiers->switches = mem_alloc(switches, sizeof(*tiers->switches));
    tiers->islands = mem_alloc(switches, sizeof(*tiers->islands));
    for (size_t i = 0; i < topology->node_count; i++) {
        const struct topology_node *node = &topology->nodes[i];

        tiers->unnamed_adapters += node->info.type == NODE_ADAPTER && !node_is_aggregator(node);
        if (node->info.type != NODE_SWITCH)
            continue;
        build.of_node[i] = &tiers->switches[tiers->count++];
        *build.of_node[i] = (struct tier_switch){node, .level = UINT_MAX};
    }
    find_islands(&build);
    place_hosts(&build);
    for (unsigned level = 0, highest = find_levels(&build); level <= highest; level++)
        for (size_t i = 0; i < tiers->count; i++)
            if (tiers->switches[i].level == level)
                adopt_children(&build, &tiers->switches[i]);
    free(build.of_node);
    free(build.queue);
    return build.tiers;
}

void tiers_fini(struct tiers *tiers)
{
    for (size_t i = 0; i < tiers->count; i++) {
        names_fini(&tiers->switches[i].hosts);
        free(tiers->switches[i].children);
    }
    free(tiers->switches);
    free(tiers->islands);
}
