/* Fills a roster from a fabric's topology, or from the table of the host's ports. */
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/routes.h"
#include "collectors/host/device.h"
#include "collectors/readers/listing.h"
#include "collectors/schema/port.h"

static struct site_link link_of_port(const struct topology_port *port)
{
    if (!port)
        return (struct site_link){.is_down = true, .leads = true};
    return (struct site_link){
        .peer_guid = port->peer ? port->peer->node->info.guid : 0,
        .peer_port = port->peer ? port->peer->number : 0,
        .generation = port->generation,
        .is_known = true,
        .is_up = port_is_up(port),
        .is_down = port->state == LINK_DOWN,
        .is_accepted = port->best_is_accepted && port->best.speed == port->link.active.speed,
        .leads = port_side_a(port) == port,
        .active = port->link.active,
        .expected = port->expected,
        .unused = port->unused,
    };
}

/* The port whose LID reaches the node, else one that is up, else the first. */
static const struct topology_port *gateway_of(const struct topology_node *node)
{
    const struct topology_port *best = node->ports;

    for (const struct topology_port *port = node->ports; port < node->ports + node->port_count;
         port++) {
        if (port->lid && port->state == LINK_ACTIVE)
            return port;
        if (port_is_up(port))
            best = port;
    }
    return best;
}

static bool has_part_in_shard(const struct topology_node *node)
{
    for (size_t i = 0; i < node->port_count; i++)
        if (node->ports[i].is_published)
            return true;
    return false;
}

static void list_node(struct listing *listing, const struct topology_node *node,
                      struct mad_engine *engine)
{
    const struct topology_port *gateway = gateway_of(node);
    struct reader_node like = {
        .info = node->info,
        .name = node->name,
        .port_count = MAX(node->info.port_count, node->ports[node->port_count - 1].number),
        .self.is_wanted = node->is_published,
    };

    /* Two nodes with one address could answer for each other. */
    if ((node->presence == NODE_ANSWERS || node->presence == NODE_OUT_OF_REACH) &&
        !node->has_duplicate_guid) {
        like.engine = engine;
        like.has_path = topology_route(node, &like.path);
        if (node->presence == NODE_ANSWERS && gateway->state == LINK_ACTIVE &&
            !node->has_duplicate_lid)
            like.lid = gateway->lid;
    }

    struct reader_node *listed = listing_add_node(listing, &like);
    for (unsigned number = 1; number <= listed->port_count; number++) {
        const struct topology_port *port = node_port(node, number);

        /* A port that has never had a link may hold a cable that cannot give one. */
        listing_set_port(listing, node_site(listed, number),
                         port ? port->is_published : node->is_published, link_of_port(port));
    }
}

/* By directed route alone, as a broken route may keep all other queries from the switch. */
static void list_switch(struct listing *listing, const struct topology_node *node,
                        struct mad_engine *engine)
{
    struct reader_node like = {.info = node->info, .name = node->name, .self.is_wanted = true};

    if (node_answers_smps(node) && !node->has_duplicate_guid) {
        like.engine = engine;
        like.has_path = topology_route(node, &like.path);
    }
    listing_add_node(listing, &like);
}

static bool is_listed(const struct reader_group *group, const struct topology *topology,
                      const struct topology_node *node)
{
    return group->reads_all_switches
               ? topology->has_subnets && node->info.type == NODE_SWITCH && node->port_count
               : has_part_in_shard(node);
}

bool roster_follow_fabric(struct roster *roster, const struct topology *topology, uint64_t now_ms)
{
    struct listing listing = {.roster = roster, .now_ms = now_ms};
    size_t subnet_count = topology ? topology->subnet_count : 0;
    struct mad_engine **engines = mem_alloc(subnet_count, sizeof(void *));

    for (size_t i = 0; i < subnet_count; i++) {
        const struct topology_subnet *subnet = &topology->subnets[i];

        if (subnet->is_collected)
            engines[i] =
                listing_add_engine(&listing, (struct mad_port_id){subnet->device, subnet->port,
                                                                  subnet->port_guid, NULL});
    }
    pthread_mutex_lock(&roster->lock);
    if (roster->group->needs_topology && topology != roster->topology) {
        roster->sweeps +=
            !topology || !roster->topology || topology->sweep != roster->topology->sweep;
        listing.has_news = roster->group->reads_all_switches;
    }
    topology_release_outline(roster->topology);
    roster->topology = roster->group->needs_topology ? topology_acquire_outline(topology) : NULL;
    for (size_t i = 0; topology && i < topology->node_count; i++) {
        const struct topology_node *node = &topology->nodes[i];

        if (!is_listed(roster->group, topology, node))
            continue;

        const struct topology_subnet *subnet = gateway_of(node)->subnet;
        struct mad_engine *engine = subnet ? engines[subnet - topology->subnets] : NULL;
        if (roster->group->reads_all_switches)
            list_switch(&listing, node, engine);
        else
            list_node(&listing, node, engine);
    }

    bool has_news = listing_end(&listing);
    pthread_mutex_unlock(&roster->lock);
    free(engines);
    return has_news;
}

static uint64_t number_in(const struct table *ports, size_t row, unsigned label)
{
    uint64_t number;

    return parse_u64(table_label(ports, row, label), &number) ? number : 0;
}

static struct site_link link_of_row(const struct table *ports, size_t row)
{
    uint64_t state = table_value(ports, row, PORT_STATE);

    return (struct site_link){
        .generation = (uint32_t)table_value(ports, row, PORT_LINK_DOWNED),
        .is_known = true,
        .is_up = state > LINK_DOWN,
        .is_down = state == LINK_DOWN,
        .leads = true,
        .active = {(uint8_t)table_value(ports, row, PORT_LANES),
                   link_speed_by_name(table_label(ports, row, PORT_LABEL_SPEED))},
        .expected = link_mode_parse(table_label(ports, row, PORT_LABEL_EXPECTED_LINK)),
    };
}

/* Each local port is a node of its own, as it has its own way in. */
static void list_local_port(struct listing *listing, const struct table *ports, size_t row,
                            struct mad_engine *engine)
{
    bool is_active = table_value(ports, row, PORT_STATE) == LINK_ACTIVE;
    const struct reader_node like = {
        .info = {.guid = number_in(ports, row, PORT_LABEL_GUID), .type = NODE_ADAPTER},
        .name = (char *)table_label(ports, row, PORT_LABEL_DEVICE),
        .is_of_host = true,
        .engine = engine,
        .lid = is_active ? (uint16_t)number_in(ports, row, PORT_LABEL_LID) : 0,
        .has_path = engine && mad_engine_transport(engine)->can_send_smps,
        .port_count = (uint8_t)number_in(ports, row, PORT_LABEL_PORT),
        .self.is_wanted = true,
    };
    struct reader_node *listed = listing_add_node(listing, &like);

    listing_set_port(listing, node_site(listed, like.port_count), true, link_of_row(ports, row));
}

static bool has_cable(const struct table *ports, size_t row)
{
    size_t first = 0;

    /* Two functions may show one port under the same GUID. */
    while (number_in(ports, first, PORT_LABEL_GUID) != number_in(ports, row, PORT_LABEL_GUID))
        first++;
    return first == row && number_in(ports, row, PORT_LABEL_GUID) &&
           (uint8_t)number_in(ports, row, PORT_LABEL_PORT) &&
           port_role_of(ports, row) == ROLE_CABLE &&
           is_infiniband(table_label(ports, row, PORT_LABEL_LINK_LAYER));
}

bool roster_follow_host(struct roster *roster, const struct table *ports, uint64_t now_ms)
{
    struct listing listing = {.roster = roster, .now_ms = now_ms};
    size_t rows = table_row_count(ports);
    struct mad_engine **engines = mem_alloc(rows, sizeof(void *));

    for (size_t row = 0; row < rows; row++)
        if (has_cable(ports, row))
            engines[row] = listing_add_engine(
                &listing, (struct mad_port_id){table_label(ports, row, PORT_LABEL_DEVICE),
                                               (unsigned)number_in(ports, row, PORT_LABEL_PORT),
                                               number_in(ports, row, PORT_LABEL_GUID), NULL});
    pthread_mutex_lock(&roster->lock);
    for (size_t row = 0; row < rows; row++)
        if (has_cable(ports, row))
            list_local_port(&listing, ports, row, engines[row]);

    bool has_news = listing_end(&listing);
    pthread_mutex_unlock(&roster->lock);
    free(engines);
    return has_news;
}
