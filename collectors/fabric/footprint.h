/* The links and switches that traffic among some hosts uses.
 *
 * One footprint serves for any number of sets of hosts in turn, and each costs only what it
 * touches. It lasts no longer than its topology, and is for one thread. */
#pragma once

#include "collectors/fabric/hosts.h"

/* From the least certain to the most. */
enum use {
    USE_NONE,
    USE_CONCEIVABLE, /* on a shortest path, perhaps of another time; only by footprint_widen() */
    USE_POSSIBLE,    /* on a shortest path from a switch whose choice is not known */
    USE_ROUTED,      /* the forwarding tables lead there, even if the link is down */
    USE_OWN,         /* an adapter of the hosts, an end of its cable, or its switch */
};

/* What a footprint rests on: the last of these that applies to any of its routes. */
enum basis {
    BASIS_CABLES, /* no traffic has to pass from one switch to another */
    BASIS_TABLES,
    BASIS_ADAPTIVE,
    BASIS_UNREAD,    /* a table was not read, or a link was not seen */
    BASIS_NO_TABLES, /* the topology has none */
};

struct footprint {
    enum basis basis;
    const struct topology_port **exits; /* by which the traffic leaves a node, in no order */
    size_t exit_count;
    const struct topology_node **nodes; /* switches and adapters */
    size_t node_count;
};

struct footprint *footprint_new(const struct topology *topology);

/* As before an outage: it goes by earlier tables, which it borrows and which may be NULL, and takes
 * every link with a known peer to be up. */
struct footprint *footprint_new_former(const struct topology *topology,
                                       const struct routes *routes);

void footprint_free(struct footprint *footprint); /* takes NULL */

/* Before the first cover. From then on, the footprint is right only for the links that have a
 * `wanted` end, and for the nodes whose ports are all wanted. That is much quicker where routes are
 * not known. `wanted` is by port, and is borrowed. */
void footprint_focus(struct footprint *footprint, const bool *wanted);

/* Makes it the footprint of these adapters, which may come in any order. Adapters of one host send
 * each other nothing. Every LID of a port counts. Their `host` texts are borrowed, and not NULL. */
void footprint_cover(struct footprint *footprint, const struct hosts *hosts);

/* The same for the hosts of a hostlist that are among `all`. A malformed list has no hosts. */
void footprint_cover_list(struct footprint *footprint, const struct hosts *all, const char *list);

/* Adds what other tables could have used: the shortest paths as the links are, and as they would be
 * if every link with a known peer were up, the hosts' own included. The basis stays. */
void footprint_widen(struct footprint *footprint);

/* In the direction that leaves by the port. */
enum use footprint_exit_use(const struct footprint *footprint, const struct topology_port *exit);

/* In either direction. */
enum use footprint_link_use(const struct footprint *footprint, const struct topology_port *end);

enum use footprint_node_use(const struct footprint *footprint, const struct topology_node *node);
