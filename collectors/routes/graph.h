/* A subnet's switches, their links and their hosts, packed for following millions of entries. It
 * borrows from a topology and from the tables. */
#pragma once

#include "collectors/fabric/routes.h"

enum { NOWHERE = UINT32_MAX };

struct graph_switch {
    const struct topology_node *node;
    const struct forwarding_table *table; /* NULL if there is none that can be trusted */
    uint32_t first_channel;               /* that of port 0 */
    uint32_t channel_count;
    uint32_t first_host;
    uint32_t host_count;
};

/* An adapter's port that packets can be sent from and to. */
struct graph_host {
    const struct topology_port *port;
    uint16_t first_lid;
    uint16_t lid_count;
    uint32_t home; /* its switch */
};

struct graph {
    const struct topology_subnet *subnet;
    struct graph_switch *switches; /* by GUID */
    uint32_t switch_count;
    struct graph_host *hosts; /* by switch */
    uint32_t host_count;
    uint32_t direct_pairs; /* of adapter ports that are cabled to each other */

    /* A channel is an exit port of a switch. */
    uint32_t *far; /* the switch that it leads to over an Active link, or NOWHERE */
    uint32_t channel_count;
};

/* The caller then gives the switches their tables. */
void graph_init(struct graph *graph, const struct topology *topology,
                const struct topology_subnet *subnet);
void graph_fini(struct graph *graph);

/* NOWHERE if the node is no switch of the graph. */
uint32_t graph_find(const struct graph *graph, const struct topology_node *node);

/* Fills in each switch's distance from `from` in links, or NOWHERE. */
void graph_measure(const struct graph *graph, uint32_t from, uint32_t *distances);
