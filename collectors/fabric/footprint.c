#include "collectors/fabric/footprint.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/paths.h"
#include "collectors/fabric/routes.h"
#include "collectors/jobs/jobs.h"
#include "collectors/targets/hostlist.h"

/* An adapter's port that is, or was, cabled to a switch. */
struct endpoint {
    const struct topology_port *port;
    const char *host;
};

/* A switch with endpoints. All of them send alike, so routes are followed from here. */
struct home {
    const struct topology_node *node;
    const char *only_host; /* NULL if there are several */
};

struct node_state {
    const struct forwarding_table *table;
    uint64_t walk; /* the last that came by */
    uint8_t walk_use;
    uint8_t use;
};

struct survey {
    struct footprint footprint; /* comes first, so that each is found from the other */
    const struct topology *topology;
    const struct routes *routes;
    enum path_links links;     /* that carry traffic */
    const bool *wanted;        /* by port; NULL for all */
    struct node_state *states; /* by node */
    uint8_t *uses;             /* by port */
    struct paths *paths[2];    /* by enum path_links; NULL until they are needed */
    uint64_t walk;             /* one for each destination LID */

    struct endpoint *endpoints; /* by switch */
    size_t endpoint_count;
    size_t endpoint_capacity;
    struct home *homes;
    size_t home_count;
    const struct topology_node *aim; /* of the paths over `links` */
};

static struct node_state *state_of(const struct survey *survey, const struct topology_node *node)
{
    return &survey->states[node - survey->topology->nodes];
}

static struct footprint *survey_new(const struct topology *topology, const struct routes *routes,
                                    enum path_links links)
{
    struct survey *survey = mem_alloc(1, sizeof(*survey));

    survey->topology = topology;
    survey->routes = routes;
    survey->links = links;
    survey->footprint.exits = mem_alloc(topology->port_count, sizeof(void *));
    survey->footprint.nodes = mem_alloc(topology->node_count, sizeof(void *));
    survey->states = mem_alloc(topology->node_count, sizeof(*survey->states));
    survey->uses = mem_alloc(topology->port_count, 1);
    survey->homes = mem_alloc(topology->node_count, sizeof(*survey->homes));
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].info.type == NODE_SWITCH)
            survey->states[i].table = routes_table(routes, topology->nodes[i].info.guid);
    return &survey->footprint;
}

struct footprint *footprint_new(const struct topology *topology)
{
    return survey_new(topology, topology->routes, LINKS_WORKING);
}

struct footprint *footprint_new_former(const struct topology *topology, const struct routes *routes)
{
    return survey_new(topology, routes, LINKS_KNOWN);
}

void footprint_focus(struct footprint *footprint, const bool *wanted)
{
    ((struct survey *)footprint)->wanted = wanted;
}

void footprint_free(struct footprint *footprint)
{
    struct survey *survey = (struct survey *)footprint;

    if (!survey)
        return;
    for (size_t i = 0; i < COUNT_OF(survey->paths); i++)
        paths_free(survey->paths[i]);
    free(footprint->exits);
    free(footprint->nodes);
    free(survey->states);
    free(survey->uses);
    free(survey->endpoints);
    free(survey->homes);
    free(survey);
}

static void mark_node(struct survey *survey, const struct topology_node *node, enum use use)
{
    struct node_state *state = state_of(survey, node);

    if (!state->use)
        survey->footprint.nodes[survey->footprint.node_count++] = node;
    state->use = (uint8_t)MAX(state->use, use);
}

static void mark_exit(struct survey *survey, const struct topology_port *exit, enum use use)
{
    uint8_t *known = &survey->uses[exit - survey->topology->ports];

    if (*known >= use)
        return;
    if (!*known)
        survey->footprint.exits[survey->footprint.exit_count++] = exit;
    *known = (uint8_t)use;
    mark_node(survey, exit->node, use);
}

static void clear(struct survey *survey)
{
    struct footprint *footprint = &survey->footprint;

    while (footprint->exit_count > 0)
        survey->uses[footprint->exits[--footprint->exit_count] - survey->topology->ports] = 0;
    while (footprint->node_count > 0)
        state_of(survey, footprint->nodes[--footprint->node_count])->use = USE_NONE;
    for (size_t i = 0; i < COUNT_OF(survey->paths); i++)
        if (survey->paths[i])
            paths_reset(survey->paths[i]);
    footprint->basis = BASIS_CABLES;
    survey->endpoint_count = 0;
    survey->aim = NULL;
}

static void add_adapter(struct survey *survey, const struct host_adapter *adapter)
{
    mark_node(survey, adapter->node, USE_OWN);
    for (size_t i = 0; i < adapter->node->port_count; i++) {
        const struct topology_port *port = &adapter->node->ports[i];

        mark_exit(survey, port, USE_OWN);
        if (port_partner(port))
            mark_exit(survey, port->peer, USE_OWN);
        if (!port->peer || !port_is_on_switch(port->peer))
            continue;
        survey->endpoints = mem_grow(survey->endpoints, &survey->endpoint_capacity,
                                     survey->endpoint_count + 1, sizeof(*survey->endpoints));
        survey->endpoints[survey->endpoint_count++] = (struct endpoint){port, adapter->host};
    }
}

static int compare_endpoints(const void *left, const void *right)
{
    const struct topology_port *one = ((const struct endpoint *)left)->port->peer;
    const struct topology_port *other = ((const struct endpoint *)right)->port->peer;

    return (one > other) - (one < other);
}

static bool may_send(const struct topology_port *port, enum path_links links)
{
    return links == LINKS_KNOWN || route_cross(port, 0) != ROUTE_DEAD_PORT;
}

static void find_homes(struct survey *survey, enum path_links links)
{
    struct home *home = NULL;

    survey->home_count = 0;
    for (size_t i = 0; i < survey->endpoint_count; i++) {
        const struct endpoint *endpoint = &survey->endpoints[i];

        if (!may_send(endpoint->port, links))
            continue;
        if (!home || home->node != endpoint->port->peer->node) {
            home = &survey->homes[survey->home_count++];
            *home = (struct home){endpoint->port->peer->node, endpoint->host};
        } else if (home->only_host && strcmp(home->only_host, endpoint->host) != 0) {
            home->only_host = NULL;
        }
    }
}

/* A NULL host stands for several. */
static bool sends_to(const struct home *home, const char *host)
{
    return !home->only_host || !host || strcmp(home->only_host, host) != 0;
}

static struct paths *paths_over(struct survey *survey, enum path_links links)
{
    if (!survey->paths[links])
        survey->paths[links] = paths_new(survey->topology, links, survey->wanted);
    return survey->paths[links];
}

static void mark_paths(struct survey *survey, struct paths *paths, const struct topology_node *from,
                       enum use use)
{
    const struct topology_port *const *exits;

    for (size_t i = paths_find(paths, from, &exits); i-- > 0;)
        mark_exit(survey, exits[i], use);
}

/* The switch may send the traffic along any shortest path. */
static void guess(struct survey *survey, const struct topology_node *from,
                  const struct topology_node *to, enum basis basis)
{
    if (from == to)
        return;

    struct paths *paths = paths_over(survey, survey->links);
    if (survey->aim != to)
        paths_aim(paths, to);
    survey->aim = to;
    mark_paths(survey, paths, from, USE_POSSIBLE);
    survey->footprint.basis =
        survey->routes ? MAX(survey->footprint.basis, basis) : BASIS_NO_TABLES;
}

static enum route_end cross(const struct survey *survey, const struct topology_port *exit,
                            uint16_t lid)
{
    return survey->links == LINKS_KNOWN && port_partner(exit) && port_is_on_switch(exit->peer)
               ? ROUTE_GOES_ON
               : route_cross(exit, lid);
}

/* Stops at a switch from which this LID has been followed before. A LID of 0 is not known. */
static void follow(struct survey *survey, const struct topology_node *at,
                   const struct topology_node *to, uint16_t lid)
{
    enum use use = USE_ROUTED;

    if (at != to)
        survey->footprint.basis = MAX(survey->footprint.basis, BASIS_TABLES);
    for (;;) {
        struct node_state *state = state_of(survey, at);
        uint8_t number = lid ? forwarding_exit(state->table, lid) : EXIT_UNREAD;

        if (state->walk == survey->walk && state->walk_use >= use)
            return;
        state->walk = survey->walk;
        state->walk_use = (uint8_t)use;
        if (state->use < use)
            mark_node(survey, at, use);
        if (number == EXIT_UNREAD) {
            guess(survey, at, to, BASIS_UNREAD);
            return;
        }
        if (state->table->is_adaptive) {
            guess(survey, at, to, BASIS_ADAPTIVE);
            use = USE_POSSIBLE;
        }

        const struct topology_port *exit = number == EXIT_NONE ? NULL : node_port(at, number);
        if (!exit)
            return;
        mark_exit(survey, exit, use);

        enum route_end end = cross(survey, exit, lid);
        if (end == ROUTE_UNKNOWN)
            guess(survey, at, to, BASIS_UNREAD);
        if (end != ROUTE_GOES_ON)
            return;
        at = exit->peer->node;
    }
}

static void follow_all_to(struct survey *survey, const struct endpoint *endpoint)
{
    const struct topology_port *port = endpoint->port;
    const struct topology_node *to = port->peer->node;
    unsigned lid = !port->lid && survey->links == LINKS_KNOWN ? port->last_lid : port->lid;
    unsigned lids = lid ? 1U << port->lmc : 1;

    for (unsigned i = 0; i < lids; i++) {
        survey->walk++;
        for (const struct home *home = survey->homes; home < survey->homes + survey->home_count;
             home++)
            if (home->node->subnet == to->subnet && sends_to(home, endpoint->host))
                follow(survey, home->node, to, (uint16_t)((lid & ~(lids - 1)) + i));
    }
}

static void follow_all(struct survey *survey)
{
    if (survey->endpoint_count > 0)
        qsort(survey->endpoints, survey->endpoint_count, sizeof(*survey->endpoints),
              compare_endpoints);
    find_homes(survey, survey->links);
    for (size_t i = 0; i < survey->endpoint_count; i++)
        if (may_send(survey->endpoints[i].port, survey->links))
            follow_all_to(survey, &survey->endpoints[i]);
}

static void add_adapters(struct survey *survey, struct hosts hosts)
{
    for (size_t i = 0; i < hosts.count; i++)
        add_adapter(survey, &hosts.adapters[i]);
}

void footprint_cover(struct footprint *footprint, const struct hosts *hosts)
{
    struct survey *survey = (struct survey *)footprint;

    clear(survey);
    add_adapters(survey, *hosts);
    follow_all(survey);
}

void footprint_cover_list(struct footprint *footprint, const struct hosts *all, const char *list)
{
    struct survey *survey = (struct survey *)footprint;
    struct names names = {0};

    clear(survey);
    if (hostlist_expand(list, MOST_JOB_HOSTS, &names))
        for (size_t i = 0; i < names.count; i++)
            add_adapters(survey, hosts_find(all, names.items[i].text));
    names_fini(&names);
    follow_all(survey);
}

static void widen_over(struct survey *survey, enum path_links links)
{
    struct paths *paths = paths_over(survey, links);
    const struct home *end = survey->homes + survey->home_count;

    for (const struct home *to = survey->homes; to < end; to++) {
        paths_aim(paths, to->node);
        for (const struct home *from = survey->homes; from < end; from++)
            if (from != to && sends_to(from, to->only_host))
                mark_paths(survey, paths, from->node, USE_CONCEIVABLE);
    }
}

void footprint_widen(struct footprint *footprint)
{
    struct survey *survey = (struct survey *)footprint;

    find_homes(survey, LINKS_KNOWN);
    widen_over(survey, LINKS_WORKING);
    if (paths_hop_count(paths_over(survey, LINKS_KNOWN)) >
        paths_hop_count(paths_over(survey, LINKS_WORKING)))
        widen_over(survey, LINKS_KNOWN);
}

enum use footprint_exit_use(const struct footprint *footprint, const struct topology_port *exit)
{
    const struct survey *survey = (const struct survey *)footprint;

    return survey->uses[exit - survey->topology->ports];
}

enum use footprint_link_use(const struct footprint *footprint, const struct topology_port *end)
{
    enum use out = footprint_exit_use(footprint, end);

    return port_partner(end) ? MAX(out, footprint_exit_use(footprint, end->peer)) : out;
}

enum use footprint_node_use(const struct footprint *footprint, const struct topology_node *node)
{
    return state_of((const struct survey *)footprint, node)->use;
}
