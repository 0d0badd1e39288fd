#include "collectors/fabric/sweep/survey.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/baseline/spares.h"
#include "collectors/fabric/publish.h"
#include "collectors/fabric/sweep/evidence.h"
#include "collectors/fabric/sweep/subnets.h"
#include "collectors/fabric/verdicts.h"

/* A twin may claim a port that has no link on the node that was found first. */
static bool is_in_topology(const struct end *end)
{
    return end_is_cabled(end) || (end->number > 0 && end->node->found.is_duplicate);
}

static bool has_manager(const struct end *end)
{
    return end->address && end->address->manager.known && end->subnet;
}

static const struct topology_subnet *subnet_for(const struct topology *topology,
                                                const struct subnet *subnet)
{
    for (size_t i = 0; subnet && i < topology->subnet_count; i++)
        if (topology->subnets[i].id == subnet->id)
            return &topology->subnets[i];
    return NULL;
}

static const struct topology_port *port_for(const struct topology *topology, const struct end *end)
{
    return end ? node_port(topology_find_node(topology, end->node->info.guid), end->number) : NULL;
}

static void add_subnet(struct topology *topology, const struct subnet *subnet,
                       const struct fabric_plan *plan)
{
    struct topology_subnet *added = &topology->subnets[topology->subnet_count++];
    const char *name = assignments_find(&plan->subnet_names, subnet->device,
                                        text_of_number(subnet->port).text, false);

    *added = (struct topology_subnet){
        .id = subnet->id,
        .prefix = subnet->prefix,
        .port = subnet->port,
        .port_guid = subnet->port_guid,
        .is_collected = subnet->found.collected,
        .is_whole = subnet->found.is_whole,
        .may_hide_manager = subnet->found.may_hide_manager,
        .is_managed = subnet->found.is_managed,
        .master_changes = subnet->master_changes,
    };
    COPY_TEXT(added->name, name ? name : "");
    COPY_TEXT(added->device, subnet->device);
}

static void take_link(struct topology_port *port, const struct end *end)
{
    const struct address *address = end_home(end)->address;
    const struct end *witness = end_witness(end);

    port->link = (struct port_link){.supported = end->link.supported, .enabled = end->link.enabled};
    port->last_lid = lid_is_unicast(address->lid) ? address->lid : 0;
    if (!witness)
        return;
    port->sighting = witness == end ? PORT_SEEN : PORT_SEEN_FROM_FAR_END;
    port->state = witness->state;
    port->physical_state = witness->physical_state;
    port->generation = MAX(end->generation, witness->generation);
    if (port_is_up(port))
        port->link.active = witness->link.active;
    if (lid_is_unicast(address->lid) &&
        (port_is_up(port) || (witness == end && is_switch(end->node)))) {
        port->lid = address->lid;
        port->lmc = address->lmc;
    }
}

static void add_port(struct topology *topology, struct topology_node *node, const struct end *end,
                     struct shard shard)
{
    struct topology_port *port = &topology->ports[topology->port_count++];

    node->port_count++;
    *port = (struct topology_port){
        .node = node,
        .subnet = subnet_for(topology, end->subnet),
        .guid = end->address ? end->address->port_guid : 0,
        .generation = end->generation,
        .number = end->number,
        .is_published = end_is_cabled(end) && shard_owns(shard, end),
        .best = end->cable ? end->cable->best : (struct link_mode){0},
        .best_is_declared = end->cable && end->cable->pinned,
        .best_is_accepted = end->cable && end->cable->accepted,
        .is_linked = end_is_linked(end),
        .peer_is_silent = end_has_silent_peer(end),
        .peer_is_duplicate = end->duplicate_of != NULL,
        .is_recabled = end_is_recabled(end),
        .counters_are_current = end->found.counted,
        .outside_clears = end->outside_clears,
        .fell_wall_ms = end->fell_wall_ms,
    };
    take_link(port, end);
    /* A port that is down counts nothing, so its last reading still holds. Any other is dropped. */
    if (end->found.counted || (port->state == LINK_DOWN && !end->found.seen))
        port->counters = counter_reading_acquire(end->counters);
}

static void add_manager(struct topology *topology, const struct topology_node *node,
                        const struct end *end)
{
    const struct address *address = end->address;

    topology->managers[topology->manager_count++] = (struct topology_manager){
        .subnet = subnet_for(topology, end->subnet),
        .node = node,
        .port = end->number,
        .port_guid = address->port_guid,
        .lid = address->lid,
        .was_looked_for = manager_was_looked_for(end),
        .has_answered = address->found.sm_answered,
        .has_stood_by = address->manager.stood_by,
        .info = address->manager.info,
    };
}

static void add_node(struct topology *topology, const struct node *node,
                     const struct fabric_plan *plan)
{
    struct topology_node *added = &topology->nodes[topology->node_count++];
    const struct end *first = NULL;
    const struct end *end;

    *added = (struct topology_node){
        .info = node->info,
        .description = node->description,
        .name = mem_strdup(node_name(node, plan->names)),
        .ports = &topology->ports[topology->port_count],
        .presence = node_presence(node),
        .replaced_guid = node->replaced_guid,
        .name_is_inherited = !node_has_own_name(node, plan->names),
        .is_local = node->found.is_local,
        .has_duplicate_guid = node->found.is_duplicate,
    };
    if (node->was_entered)
        added->port_zero = node->enhanced_port_zero ? PORT_ZERO_ENHANCED : PORT_ZERO_BASE;
    FOR_EACH_PORT(end, node) {
        added->has_duplicate_lid |= end->address && end->address->is_duplicate;
        topology->unasked += end->found.unasked;
        if (!first && end_is_cabled(end))
            first = end;
        if (is_in_topology(end))
            add_port(topology, added, end, plan->shard);
        if (has_manager(end))
            add_manager(topology, added, end);
    }
    if (!first && is_switch(node))
        first = node->ends[0];
    /* A node goes with the shard that has its first cable, and so reads its counters. */
    added->is_published = first && shard_owns(plan->shard, first);
    added->subnet = first ? subnet_for(topology, first->subnet) : NULL;
}

static void join_ports(struct topology *topology, const struct model *model)
{
    for (size_t i = 0; i < model->node_count; i++) {
        struct topology_node *node = &topology->nodes[i];

        node->way_in = port_for(topology, model->nodes[i]->found.way_in);
        for (struct topology_port *port = node->ports; port < node->ports + node->port_count;
             port++) {
            const struct end *end = model->nodes[i]->ends[port->number];

            port->peer = port_for(topology, end_far(end));
            port->usual_peer = cable_other_end(end) == end_far(end)
                                   ? port->peer
                                   : port_for(topology, cable_other_end(end));
        }
    }
}

const struct topology *survey_model(const struct model *model, const struct fabric_plan *plan,
                                    uint64_t sweep)
{
    size_t ports = 0;
    size_t subnets = 0;
    size_t managers = 0;
    const struct end *end;

    FOR_EACH_END(end, model) {
        ports += is_in_topology(end);
        managers += has_manager(end);
    }
    for (const struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        subnets++;

    struct topology *topology = topology_new(model->node_count, ports, subnets, managers);
    topology->sweep = sweep;
    topology->counters = plan->counters;
    topology->shard = plan->shard;
    topology->has_subnets = plan->shard.index == 0;
    for (const struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        add_subnet(topology, subnet, plan);
    for (size_t i = 0; i < model->node_count; i++)
        add_node(topology, model->nodes[i], plan);
    join_ports(topology, model);
    if (plan->routes.last_read)
        topology->routes = plan->routes.last_read(plan->routes.context);
    verdicts_reach(topology, plan->cables);
    return topology_seal(topology, publish_tables(topology));
}
