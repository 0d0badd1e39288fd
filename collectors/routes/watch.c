#include "collectors/routes/watch.h"

#include "collectors/base/mem.h"
#include "collectors/routes/reroutes.h"

/* The sweep that is under way when a suspicion arises may have seen the links before the change. */
enum { SWEEPS_TO_CONFIRM = 2 };

void watch_init(struct watch *watch, uint64_t subnet_id)
{
    *watch = (struct watch){.subnet_id = subnet_id, .next.number = 1};
}

static void forget_switch(struct switch_memory *memory)
{
    forwarding_table_release(memory->last.table);
    forwarding_table_release(memory->whole.table);
    forwarding_table_release(memory->before.table);
    free(memory->ports);
}

void watch_fini(struct watch *watch)
{
    for (size_t i = 0; i < watch->switch_count; i++)
        forget_switch(&watch->switches[i]);
    free(watch->switches);
    free(watch->lids);
    free(watch->cycle);
    snapshot_release(watch->verdict);
}

static void fit_ports(struct switch_memory *memory, size_t count)
{
    if (count <= memory->port_count)
        return;
    memory->ports = mem_resize(memory->ports, count, sizeof(*memory->ports));
    while (memory->port_count < count)
        memory->ports[memory->port_count++] = (struct port_memory){0};
}

/* Both lists are in the order of their GUIDs. */
static void follow_switches(struct watch *watch, const struct graph *graph)
{
    struct switch_memory *switches = mem_alloc(graph->switch_count, sizeof(*switches));
    size_t old = 0;

    for (uint32_t i = 0; i < graph->switch_count; i++) {
        switches[i].guid = graph->switches[i].node->info.guid;
        while (old < watch->switch_count && watch->switches[old].guid < switches[i].guid)
            forget_switch(&watch->switches[old++]);
        if (old < watch->switch_count && watch->switches[old].guid == switches[i].guid)
            switches[i] = watch->switches[old++];
        fit_ports(&switches[i], graph->switches[i].channel_count);
    }
    while (old < watch->switch_count)
        forget_switch(&watch->switches[old++]);
    free(watch->switches);
    watch->switches = switches;
    watch->switch_count = graph->switch_count;
}

/* Any of these changes may make the subnet manager rewrite any entry. */
static void follow_links(struct watch *watch, const struct graph *graph)
{
    uint32_t links = hash_with(graph->subnet->is_managed, graph->subnet->master_changes << 1);

    for (uint32_t i = 0; i < graph->switch_count; i++) {
        const struct graph_switch *at = &graph->switches[i];

        links = hash_with(hash_with(links, at->node->info.guid), at->node->ports->lid);
        for (unsigned number = 1; number < at->channel_count; number++)
            if (graph->far[at->first_channel + number] != NOWHERE)
                links =
                    hash_with(hash_with(links, number), node_port(at->node, number)->generation);
    }
    if (watch->links && watch->links != links)
        block_set_fill(&watch->next.blocks);
    watch->links = links;
}

/* The host of each LID, or NULL. The caller frees the list. */
static const struct graph_host **list_owners(struct watch *watch, const struct graph *graph)
{
    size_t count = watch->lid_count;

    for (uint32_t i = 0; i < graph->host_count; i++)
        count = MAX(count, (size_t)graph->hosts[i].first_lid + graph->hosts[i].lid_count);
    watch->lids = mem_resize(watch->lids, count + 1, sizeof(*watch->lids));
    while (watch->lid_count < count)
        watch->lids[watch->lid_count++] = (struct lid_memory){0};

    const struct graph_host **owners = mem_alloc(count, sizeof(void *));
    for (uint32_t i = 0; i < graph->host_count; i++)
        for (unsigned j = 0; j < graph->hosts[i].lid_count; j++)
            owners[graph->hosts[i].first_lid + j] = &graph->hosts[i];
    return owners;
}

/* A host that comes or goes changes only its own entries. A host that falls silent may have lost
 * its route from this host, or to this host. */
static void follow_hosts(struct watch *watch, const struct graph *graph,
                         const struct topology_port *own)
{
    const struct graph_host **owners = list_owners(watch, graph);

    for (unsigned lid = 0; lid < watch->lid_count; lid++) {
        struct lid_memory *memory = &watch->lids[lid];
        const struct topology_port *port = owners[lid] ? owners[lid]->port : NULL;
        uint32_t owner = port ? hash_with(hash_with(0, port->guid), port->generation) : 0;
        bool is_silent = port && port->node->presence == NODE_SILENT;

        if (watch->verdict && owner != (memory->is_present ? memory->owner : 0)) {
            block_set_add_lid(&watch->next.blocks, lid);
            memory->suspicion.signature = 0;
        }
        /* A host that was only out of sight is the same owner when it is seen again. */
        if (owner && owner != memory->owner) {
            memory->owner = owner;
            memory->owner_order = watch->verdict ? watch->next.number : 0;
        }
        memory->is_present = port != NULL;
        if (is_silent && !memory->is_silent && own && own->lid < UNICAST_LIDS) {
            block_set_add_lid(&watch->next.blocks, lid);
            block_set_add_lid(&watch->next.blocks, own->lid);
        }
        memory->is_silent = is_silent;
    }
    free(owners);
}

/* Returns whether the switch has another table. */
static bool follow_table(struct watch *watch, struct switch_memory *memory, struct roster *roster)
{
    size_t at = roster_position(roster, memory->guid);
    const struct table_reading *reading = table_reading_of(memory->site = roster->nodes[at]);
    bool is_new = reading->table != memory->last.table;

    dated_table_set(&memory->last, (struct dated_table){reading->table, reading->served});
    if (!reading->has_gaps)
        reroute_notice(watch, memory, roster->now_ms);
    memory->is_trusted = table_trusted(memory->site) != NULL;
    return is_new;
}

/* Of all that a verdict takes from the topology, and of which tables it trusts. */
static uint32_t hash_grounds(const struct watch *watch, const struct topology *topology)
{
    uint32_t hash = watch->links;

    for (size_t i = 0; i < watch->switch_count; i++)
        hash = hash_with(hash, watch->switches[i].is_trusted);
    for (size_t i = 0; i < topology->node_count; i++)
        hash = hash_with(hash_with(hash, text_hash(topology->nodes[i].name)),
                         topology->nodes[i].presence);
    for (size_t i = 0; i < topology->port_count; i++)
        hash = hash_with(hash, topology->ports[i].state);
    for (size_t lid = 0; lid < watch->lid_count; lid++)
        hash = hash_with(hash, watch->lids[lid].is_present ? watch->lids[lid].owner : 0);
    return hash;
}

bool watch_follow(struct watch *watch, struct graph *graph, const struct topology *topology,
                  struct roster *roster)
{
    bool has_news = !watch->verdict || watch->has_suspects;

    watch->sweep = (uint32_t)roster->sweeps;
    watch->is_for_command = roster->is_for_command;
    follow_switches(watch, graph);
    follow_links(watch, graph);
    follow_hosts(watch, graph, topology_find_port(topology, graph->subnet->port_guid));
    watch->served = watch->next.number - 1;
    for (uint32_t i = 0; i < graph->switch_count; i++) {
        struct switch_memory *memory = &watch->switches[i];

        has_news |= follow_table(watch, memory, roster);
        if (memory->is_trusted) {
            graph->switches[i].table = memory->last.table;
            watch->served = MIN(watch->served, memory->last.served);
        }
    }

    uint32_t grounds = hash_grounds(watch, topology);
    has_news |= grounds != watch->judged;
    watch->judged = grounds;
    return has_news;
}

bool watch_confirms(struct watch *watch, struct suspicion *suspicion, uint32_t signature,
                    uint32_t served)
{
    if (signature != suspicion->signature)
        *suspicion = (struct suspicion){signature, watch->next.number, watch->sweep};

    bool is_confirmed =
        served >= suspicion->order &&
        (watch->is_for_command || watch->sweep - suspicion->sweep >= SWEEPS_TO_CONFIRM);
    watch->has_suspects |= signature && !is_confirmed;
    return signature && is_confirmed;
}
